#include "kernels/stitch/stitch_specs.hpp"
#include "runtime/core/block.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

constexpr unsigned threads_per_stitched_line = 128;

/// One slice of the input.
template <class T>
struct StitchSource {
  const T* slice;
  std::size_t lines;
  std::size_t columns;
};

template <class T>
__device__ T stitched_value(const JoinSpec& spec, const StitchSource<T>& from, std::size_t line,
                            std::size_t x) {
  // In the margins and the gap, `x` is held at the end of a side.
  const std::size_t seam = spec.right_start();
  const std::size_t last = seam + spec.right.width - 1;
  x = x < spec.margin ? spec.margin : x > last ? last : x;
  const auto value = [&](const JoinedSide& side, std::size_t at) {
    return from
        .slice[(line + side.later_by) * from.columns + side.column(at < side.width ? at : side.width - 1)];
  };
  if (x < seam) return value(spec.left, x - spec.margin);
  const T right = value(spec.right, x - seam);
  if (x >= seam + spec.overlap) return right;
  return cross_faded(value(spec.left, x - spec.margin), right, static_cast<int>(x - seam),
                     static_cast<int>(spec.overlap));
}

template <class T>
__device__ T stitched_value(const FrameAveragingSpec& spec, const StitchSource<T>& from, std::size_t line,
                            std::size_t x) {
  const std::size_t first = line * spec.factor;
  const std::size_t count = from.lines - first < spec.factor ? from.lines - first : spec.factor;
  double sum = 0;
  for (std::size_t frame = first; frame < first + count; ++frame) sum += from.slice[frame * from.columns + x];
  return static_cast<T>(sum / static_cast<double>(count));
}

/// A block of threads makes line `blockIdx.x` of slice `blockIdx.y`.
template <class T, class Spec>
__global__ void stitch_lines(Spec spec, ConstBlock input, Block output) {
  const StitchSource<T> from{reinterpret_cast<const T*>(input.data + blockIdx.y * input.slice_stride),
                             input.lines, input.columns};
  T* const to =
      reinterpret_cast<T*>(output.data + blockIdx.y * output.slice_stride) + blockIdx.x * output.columns;
  for (std::size_t x = threadIdx.x; x < output.columns; x += threads_per_stitched_line)
    to[x] = stitched_value(spec, from, blockIdx.x, x);
}

template <class Spec>
class DeviceStitching : public DeviceMethod {
 public:
  explicit DeviceStitching(const Spec& spec) : spec_(spec) {}

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    const Launch shape{dim3(static_cast<unsigned>(output.lines), static_cast<unsigned>(output.slices.size())),
                       threads_per_stitched_line};
    launch(input.dtype == DType::u16 ? stitch_lines<std::uint16_t, Spec> : stitch_lines<float, Spec>, shape,
           context.stream, spec_, input, output);
  }

 private:
  Spec spec_;
};

const DeviceRegistration<JoinSpec, DeviceStitching<JoinSpec>> device_joining;
const DeviceRegistration<FrameAveragingSpec, DeviceStitching<FrameAveragingSpec>> device_frame_averaging;

}  // namespace
}  // namespace sinoflow::cuda
