#include <algorithm>

#include "methods/reconstruct/row_alignment.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned aligning_threads = 256;

/// A block for each angle and slice.
__global__ void align_rows(View<const float> from, const LineShift* __restrict__ shifts,
                           const float* __restrict__ gains, View<float> to) {
  const LineShift shift = shifts[from.rows.begin + blockIdx.y];
  const float* __restrict__ const line =
      from.data + blockIdx.x * from.angle_stride + blockIdx.y * from.row_stride;
  float* __restrict__ const aligned = to.data + blockIdx.x * to.angle_stride + blockIdx.y * to.row_stride;
  for (unsigned x = threadIdx.x; x < to.columns; x += aligning_threads)
    aligned[x] = gains[x] * shift.read(line, static_cast<int>(from.columns), static_cast<int>(x));
}

/// It takes no more slices at once than the next method needs for its speed.
class DeviceRowAligner : public DeviceMethod {
 public:
  explicit DeviceRowAligner(const AlignedDeviceSpec& spec) : alignment_(spec.alignment), next_(spec.next) {}

  std::size_t lanes() const override { return next_->lanes(); }

  DeviceFootprint footprint(std::size_t batch) const override {
    const std::size_t slices = std::min(batch, lanes());
    const DeviceFootprint next = next_->footprint(slices);
    return {.tables = alignment_.table_bytes() + next.tables,
            .scratch = alignment_.sinogram().bytes(slices) + next.scratch};
  }

  void start(Arena& tables, DeviceContext& context) override {
    shifts_ = context.upload(tables, alignment_.shift_table());
    gains_ = context.upload(tables, alignment_.gain_table());
    DeviceContext passed_on = for_next(context);
    next_->start(tables, passed_on);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += lanes()) {
      const Range group = output.slices.piece(first, lanes());
      DeviceContext passed_on = for_next(context);
      const Block aligned = alignment_.sinogram().take(passed_on.scratch, group);
      const dim3 grid(static_cast<unsigned>(aligned.lines), static_cast<unsigned>(group.size()));
      launch(align_rows, {grid, aligning_threads}, context.stream, input.part(group).view<float>(), shifts_,
             gains_, aligned.view<float>());
      next_->run(aligned, output.part(group), passed_on);
    }
  }

 private:
  DeviceContext for_next(DeviceContext context) const {
    context.batch = std::min(context.batch, lanes());
    return context;
  }

  RowAlignment alignment_;
  std::shared_ptr<DeviceMethod> next_;
  const LineShift* shifts_ = nullptr;
  const float* gains_ = nullptr;
};

const DeviceRegistration<AlignedDeviceSpec, DeviceRowAligner> row_aligner;

}  // namespace
}  // namespace sinoflow::methods
