// Neighbouring threads take neighbouring columns, so that the passes over the sinograms coalesce.
#include <algorithm>

#include "kernels/stripes/stripe_offsets.hpp"
#include "methods/common/view_order.hpp"
#include "methods/stripes/remove_stripe_offsets.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

constexpr unsigned stripe_threads = 128;

/// A grid's z counts the sinograms.
struct StripeBatch {
  StripeSearch search;
  StripeMemory memory;
  View<const float> input;
  View<float> output;

  __device__ std::size_t row() const { return memory.first_row + blockIdx.z; }
  __device__ StripeTable table() const { return {search, memory, row()}; }
};

__device__ __forceinline__ int stripe_index() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

template <class Stage>
__global__ void __launch_bounds__(stripe_threads, 1)
    run_stripe_stage(const StripeBatch batch, const Stage stage, const int count) {
  if (stripe_index() < count) stage(batch.table(), stripe_index());
}

__global__ void __launch_bounds__(stripe_threads) measure_view_levels(const StripeBatch batch) {
  const int view = stripe_index();
  if (view >= batch.search.views) return;
  batch.table().levels()[view] = level_of_view(batch.input.line(view, batch.row()), batch.search.columns);
}

// In these three, a grid's y counts the bins.

__global__ void __launch_bounds__(stripe_threads) average_stripe_bins(const StripeBatch batch) {
  const StripeTable table = batch.table();
  const int x = stripe_index();
  const auto bin = static_cast<int>(blockIdx.y);
  if (x >= table.columns) return;
  float sum = 0;
  const int end = table.first_of(bin + 1);
#pragma unroll 4
  for (int place = table.first_of(bin); place < end; ++place) {
    const int view = table.order[place];
    const float value = batch.input.line(view, batch.row())[x];
    if (table.counts_view(view)) sum += value;
  }
  table.means(bin)[x] = table.mean_from(bin, sum);
}

__global__ void __launch_bounds__(stripe_threads) subtract_stripe_offsets(const StripeBatch batch) {
  const StripeTable table = batch.table();
  const int x = stripe_index();
  const auto bin = static_cast<int>(blockIdx.y);
  if (x >= table.columns) return;
  const float offset = table.profile(StripeProfile::offset)[x];
  const int end = table.first_of(bin + 1);
  for (int view = table.first_of(bin); view < end; ++view) {
    batch.output.line(view, batch.row())[x] = batch.input.line(view, batch.row())[x] - offset;
  }
}

__global__ void __launch_bounds__(stripe_threads) repair_faulty_columns(const StripeBatch batch) {
  const StripeTable table = batch.table();
  const int x = stripe_index();
  const auto bin = static_cast<int>(blockIdx.y);
  if (x >= table.columns || !table.is_repaired(bin, x)) return;
  const int end = table.first_of(bin + 1);
  for (int place = table.first_of(bin); place < end; ++place)
    table.repair(batch.output.line(table.order[place], batch.row()), x);
}

class DeviceRemoveStripeOffsets : public DeviceMethod {
 public:
  explicit DeviceRemoveStripeOffsets(StripeOffsetsSpec spec) : spec_(std::move(spec)) {}

  /// Most stages have only a thread for each column.
  std::size_t lanes() const override { return 8; }

  DeviceFootprint footprint(std::size_t batch) const override {
    return {.tables = bytes_for<int>(spec_.input.shape.angles),
            .scratch = StripeMemory::bytes(spec_.search, std::min(batch, most_together))};
  }

  void start(Arena& tables, DeviceContext& context) override {
    spec_.search.order = context.upload(tables, order_of_views(spec_.input));
  }

  void run(const ConstBlock& input, const Block& output, DeviceContext& context) override {
    for (std::size_t first = output.slices.begin; first < output.slices.end; first += most_together) {
      const Range rows = output.slices.piece(first, most_together);
      Arena scratch = context.scratch;
      filter({spec_.search, StripeMemory(spec_.search, rows, scratch), input.view<float>(),
              output.view<float>()},
             static_cast<unsigned>(rows.size()), context.stream);
    }
  }

 private:
  static constexpr std::size_t most_together = 64;

  static void filter(const StripeBatch& batch, unsigned sinograms, Stream& stream) {
    const auto threads_for = [&](int count, unsigned bins) {
      return Launch{dim3(blocks_for(count, stripe_threads), bins, sinograms), stripe_threads};
    };
    const auto run_stage = [&](auto stage, int count) {
      launch(run_stripe_stage<decltype(stage)>, threads_for(count, 1), stream, batch, stage, count);
    };
    const Launch by_bin = threads_for(batch.search.columns, stripe_bins);

    launch(measure_view_levels, threads_for(batch.search.views, 1), stream, batch);
    choose_views(run_stage);
    launch(average_stripe_bins, by_bin, stream, batch);
    find_stripes(batch.search, run_stage);
    launch(subtract_stripe_offsets, by_bin, stream, batch);
    launch(repair_faulty_columns, by_bin, stream, batch);
  }

  StripeOffsetsSpec spec_;
};

const DeviceRegistration<StripeOffsetsSpec, DeviceRemoveStripeOffsets> stripe_offsets_registration;

}  // namespace
}  // namespace sinoflow::methods
