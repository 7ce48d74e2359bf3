#include "kernels/simd/planes.hpp"
#include "kernels/simd/value_maths.hpp"
#include "methods/correct/stitching.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned threads_per_stitched_line = 128;

template <class T>
__device__ T stitched_value(const JoinSpec& spec, const BasicPlanes<const T>& from, std::size_t line,
                            std::size_t x) {
  // In the margins and the gap, `x` is held at the end of a side.
  const std::size_t seam = spec.right_start();
  const std::size_t last = seam + spec.right.width - 1;
  x = x < spec.margin ? spec.margin : x > last ? last : x;
  const auto value = [&](const JoinedSide& side, std::size_t at) {
    return from(blockIdx.y, line + side.later_by, side.column(minimum(at, side.width - 1)));
  };
  if (x < seam) return value(spec.left, x - spec.margin);
  const T right = value(spec.right, x - seam);
  if (x >= seam + spec.overlap) return right;
  return cross_faded(value(spec.left, x - spec.margin), right, static_cast<int>(x - seam),
                     static_cast<int>(spec.overlap));
}

template <class T>
__device__ T stitched_value(const FrameAveragingSpec& spec, const BasicPlanes<const T>& from,
                            std::size_t line, std::size_t x) {
  const std::size_t first = line * spec.factor;
  const std::size_t count = minimum(from.lines - first, spec.factor);
  double sum = 0;
  for (std::size_t frame = first; frame < first + count; ++frame) sum += from(blockIdx.y, frame, x);
  return static_cast<T>(sum / static_cast<double>(count));
}

/// A block of threads makes line `blockIdx.x` of slice `blockIdx.y`.
template <class T, class Spec>
__global__ void stitch_lines(Spec spec, BasicPlanes<const T> from, BasicPlanes<T> to) {
  for (std::size_t x = threadIdx.x; x < to.columns; x += threads_per_stitched_line)
    to(blockIdx.y, blockIdx.x, x) = stitched_value(spec, from, blockIdx.x, x);
}

template <class Spec>
class DeviceStitching : public DeviceMethod {
 public:
  explicit DeviceStitching(const Spec& spec) : spec_(spec) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    const Launch shape{dim3(static_cast<unsigned>(output.lines), static_cast<unsigned>(output.slices.size())),
                       threads_per_stitched_line};
    with_stitched_type(input.dtype, [&]<class T>(T) {
      launch(stitch_lines<T, Spec>, shape, context.stream, spec_, planes_of<T>(input), planes_of<T>(output));
    });
  }

 private:
  Spec spec_;
};

const DeviceRegistration<JoinSpec, DeviceStitching<JoinSpec>> device_joining;
const DeviceRegistration<FrameAveragingSpec, DeviceStitching<FrameAveragingSpec>> device_frame_averaging;

}  // namespace
}  // namespace sinoflow::methods
