#include "methods/stripes/rank_smoother.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/median/median_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "kernels/sort/sliding_network.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::methods {
namespace {

// Far more than any detector has columns, and far less than would overflow a count.
constexpr std::size_t widest_window = 1'000'000;
constexpr std::size_t widest_square = 1000;

}  // namespace

void RankSmoother::bound_size(Parameter& size) { size.in("pixels").at_least(1).at_most(widest_window); }

void RankSmoother::declare_dimensions(Parameters& parameters, int& dimensions) {
  parameters.add("dim", dimensions, "1 smooths across the columns, 2 over a square of columns and ranks.")
      .one_of({1, 2});
}

void RankSmoother::check(const std::string& name, std::size_t size, int dimensions) {
  if (dimensions == 1 || size <= widest_square) return;
  throw ParameterError(name, fmt::format("is {}, but with 'dim: 2' can be at most {}", size, widest_square),
                       "Use a smaller window, or 'dim: 1'.");
}

RankSmoother::RankSmoother(const Shape& shape, std::size_t size, int dimensions)
    : shape_(shape), size_(size), ranks_(dimensions == 2 ? size : 1) {
  if (ranks_ == 1 && size <= widest_sliding_network) {
    network_ =
        std::make_unique<SlidingNetwork>(sliding_median_network<widest_sliding_network>(size, tile_columns));
  }
}

Bytes RankSmoother::window_bytes() const {
  if (network_) return network_->slot_count * SlidingTask::slot_bytes;
  return size_ * ranks_ * active_kernels<MedianKernels>().vector_bytes;
}

Bytes RankSmoother::medians_bytes() const {
  return bytes_for<float>(SortedSinogram::tile_values(shape_)) + bytes_for<std::byte>(window_bytes()) +
         (network_ ? bytes_for<const float*>(columns_read()) : bytes_for<WindowLine>(columns_read()));
}

std::span<const float> RankSmoother::medians(const SortedSinogram& sorted, std::size_t tile,
                                             Arena& scratch) const {
  const std::span<float> results = scratch.take<float>(SortedSinogram::tile_values(shape_));
  find_medians(sorted, tile, results.data(), sorted.column_stride(), scratch);
  return results;
}

void RankSmoother::store_medians(const SortedSinogram& sorted, std::size_t tile, float* columns,
                                 Arena scratch) const {
  const std::size_t count = sorted.columns_of(tile).size();
  const std::size_t angles = sorted.angles();
  if (std::min(count, angles) >= tile_columns) return find_medians(sorted, tile, columns, angles, scratch);
  const std::span<const float> padded = medians(sorted, tile, scratch);
  for (std::size_t index = 0; index < count; ++index) {
    std::copy_n(&padded[index * sorted.column_stride()], angles, columns + index * angles);
  }
}

void RankSmoother::find_medians(const SortedSinogram& sorted, std::size_t tile, float* results,
                                std::size_t stride, Arena scratch) const {
  void* const window = scratch.take<std::byte>(window_bytes()).data();
  const Range columns = sorted.columns_of(tile);
  const auto column_read = [&](std::size_t index) {
    return sorted.column(
        neighbour(columns.begin + index, first_offset(size_), sorted.columns(), Border::symmetric));
  };

  if (network_) {
    const std::span<const float*> inputs = scratch.take<const float*>(columns_read());
    for (std::size_t index = 0; index < inputs.size(); ++index) inputs[index] = column_read(index);
    active_kernels<StripeKernels>().sliding_median(
        {inputs.data(), size_, sorted.angles(), results, stride, network_.get(), window});
    return;
  }

  const std::span<WindowLine> lines = scratch.take<WindowLine>(columns_read());
  for (std::size_t index = 0; index < lines.size(); ++index) {
    lines[index] = {column_read(index), first_offset(ranks_), ranks_};
  }
  for (std::size_t index = 0; index < columns.size(); ++index) {
    active_kernels<MedianKernels>().f32.window({&lines[index], size_, sorted.column(columns.begin + index),
                                                results + index * stride, sorted.angles(), Border::symmetric,
                                                Replacement{}, window});
  }
}

void RankSmoother::smooth_and_unsort(SortedGroup& group, const Block& block, NonFinite non_finite,
                                     const Context& context) const {
  group.for_each_tile(context,
                      [&](const SortedSinogram& sorted, std::size_t row, std::size_t tile, Worker& worker) {
                        const std::span<const float> ranked = medians(sorted, tile, worker.scratch);
                        sorted.unsort(tile, ranked, block, row, non_finite, worker.scratch);
                      });
}

}  // namespace sinoflow::methods
