#include <algorithm>

#include "methods/reconstruct/row_alignment.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::methods {
namespace {

constexpr unsigned aligning_threads = 256;
/// The aligned columns of a block. It reads one column of the detector with each thread.
constexpr unsigned aligned_tile = aligning_threads - taps_along_lines;

/// The sum of `sample(index)` over the taps about `place`.
template <int taps, class Sample>
__device__ __forceinline__ float interpolated_at(double place, const Sample& sample) {
  const double whole = floor(place);
  using Weights = Lanczos<taps, OneLane, float>;
  const int first = static_cast<int>(whole) - Weights::lead;
  return Weights(static_cast<float>(place - whole)).of([&](int tap) { return sample(first + tap); });
}

/// Both passes for a tile of one line, with the first's result in shared memory. Neighbouring blocks have
/// neighbouring slices, which read mostly the same lines.
__global__ void __launch_bounds__(aligning_threads) align_rows(Alignment job) {
  __shared__ float crossed[aligning_threads];
  const auto slices = static_cast<unsigned>(job.to.slices);
  const unsigned slice = blockIdx.x % slices;
  const unsigned view = blockIdx.x / slices;
  const RowPlaces places = job.places_of(slice, view);
  const auto left = static_cast<int>(blockIdx.y * aligned_tile);
  const auto thread = static_cast<int>(threadIdx.x);

  const int first = left + static_cast<int>(floor(places.columns.at(left))) + 1 - taps_along_lines / 2;
  const int column = index_within(first + thread, static_cast<int>(job.from.columns));
  crossed[thread] = places.rows.step == 0
                        ? job.from(job.skipped + slice, view, column)
                        : interpolated_at<taps_across_rows>(places.rows.at(column), [&](int row) {
                            return job.line_in(row, view)[column];
                          });
  __syncthreads();

  const int x = left + thread;
  if (threadIdx.x >= aligned_tile || x >= static_cast<int>(job.to.columns)) return;
  job.to(slice, view, x) =
      job.gains[x] * interpolated_at<taps_along_lines>(
                         places.columns.at(x), [&](int offset) { return crossed[x + offset - first]; });
}

/// A block for each mix and slice.
__global__ void mix_lines(Mixing job) {
  const LineMix mix = job.mixes[blockIdx.x];
  const auto columns = static_cast<int>(job.from.columns);
  for (auto x = static_cast<int>(threadIdx.x); x < static_cast<int>(job.to.columns); x += aligning_threads) {
    const int own = index_within(x + job.own_start, columns);
    const int mirrored = index_within(job.mirrored_start - x, columns);
    job.to(blockIdx.y, mix.line, x) = job.value(
        mix, blockIdx.y, [=](const float* line) { return line[own]; },
        [=](const float* line) { return line[mirrored]; });
  }
}

/// It takes no more slices at once than the next method needs for its speed.
class DeviceRowAligner : public DeviceMethod {
 public:
  explicit DeviceRowAligner(const AlignedDeviceSpec& spec) : alignment_(spec.alignment), next_(spec.next) {}

  std::size_t lanes() const override { return next_ ? next_->lanes() : slices_sharing_lines; }

  DeviceFootprint footprint(std::size_t batch) const override {
    const std::size_t slices = std::min(batch, lanes());
    const DeviceFootprint next = next_ ? next_->footprint(slices) : DeviceFootprint{};
    return {.tables = alignment_.table_bytes() + next.tables,
            .scratch = alignment_.sinogram().bytes(slices) + next.scratch};
  }

  void start(Arena& tables, DeviceContext& context) override {
    tables_ = alignment_.tables([&](const auto& values) { return context.upload(tables, values); });
    DeviceContext passed_on = for_next(context);
    if (next_) next_->start(tables, passed_on);
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += lanes()) {
      const Range group = output.slices.piece(first, lanes());
      const auto slices = static_cast<unsigned>(group.size());
      DeviceContext passed_on = for_next(context);
      const Block aligned = alignment_.sinogram().take(passed_on.scratch, group);
      const dim3 tiles(slices * static_cast<unsigned>(aligned.lines),
                       blocks_for(aligned.columns, aligned_tile));
      launch(align_rows, {tiles, aligning_threads}, context.stream,
             alignment_.alignment(tables_, input.view<float>(), aligned.view<float>()));
      if (!alignment_.mixes.empty()) {
        const Block mixed = next_ ? aligned : output.part(group);
        launch(mix_lines, {{static_cast<unsigned>(alignment_.mixes.size()), slices}, aligning_threads},
               context.stream, alignment_.mixing(tables_, aligned.view<float>(), mixed.view<float>()));
      }
      if (next_) next_->run(aligned, output.part(group), passed_on);
    }
  }

 private:
  DeviceContext for_next(DeviceContext context) const {
    context.batch = std::min(context.batch, lanes());
    return context;
  }

  RowAlignment alignment_;
  std::shared_ptr<DeviceMethod> next_;
  AlignmentTables tables_;
};

const DeviceRegistration<AlignedDeviceSpec, DeviceRowAligner> row_aligner;

}  // namespace
}  // namespace sinoflow::methods
