#include "kernels/stripes/sorted_sinogram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/simd/dispatch.hpp"
#include "kernels/simd/planes.hpp"
#include "kernels/sort/sort_kernels.hpp"
#include "kernels/stripes/stripe_kernels.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline kernels {
namespace {

void sort_again(float* values, std::uint32_t* origins, std::size_t count, Arena scratch) {
  struct Entry {
    float value;
    std::uint32_t origin;
  };
  const std::span<Entry> entries = scratch.take<Entry>(count);
  for (std::size_t rank = 0; rank < count; ++rank) entries[rank] = {values[rank], origins[rank]};
  std::ranges::sort(entries, [](Entry a, Entry b) {
    return sorts_before(a.value, b.value) || (!sorts_before(b.value, a.value) && a.origin < b.origin);
  });
  for (std::size_t rank = 0; rank < count; ++rank) {
    values[rank] = std::isnan(entries[rank].value) ? NAN : entries[rank].value;  // Medians heed its sign.
    origins[rank] = entries[rank].origin;
  }
}

/// Puts each run of equal values in the order of its angles, in a time that does not depend on the runs.
/// Nothing changes, and the result is false, unless the values ascend and none is NaN.
bool order_all_ties(const float* values, std::uint32_t* origins, std::uint32_t count, Arena scratch) {
  const std::span<std::uint32_t> run_of_angle = scratch.take<std::uint32_t>(count);
  const std::span<std::uint32_t> next_of_run = scratch.take<std::uint32_t>(count);
  bool ascends = true;
  float previous = values[0];
  std::uint32_t run = 0;
  for (std::uint32_t rank = 0; rank < count; ++rank) {
    ascends &= previous <= values[rank];
    run = std::max(run, rank * static_cast<std::uint32_t>(previous < values[rank]));  // No branch to miss.
    previous = values[rank];
    run_of_angle[origins[rank]] = run;
    next_of_run[rank] = rank;
  }
  if (!ascends) return false;
  // In one loop, each load would wait for the address of the store before it.
  const std::span<std::uint32_t> rank_of_angle = run_of_angle;
  for (std::uint32_t angle = 0; angle < count; ++angle)
    rank_of_angle[angle] = next_of_run[run_of_angle[angle]]++;
  for (std::uint32_t angle = 0; angle < count; ++angle) origins[rank_of_angle[angle]] = angle;
  return true;
}

}  // namespace

void SortedSinogram::check(const Shape& shape) {
  if (shape.angles <= SortKernels::most_angles) return;
  throw Error(fmt::format("{} angles are more than the {} that can be sorted", shape.angles,
                          SortKernels::most_angles),
              "Take fewer with the loader's 'preview'.");
}

Bytes SortedSinogram::bytes(const Shape& shape) {
  const std::size_t count = shape.columns * spread_stride(shape.angles);
  return bytes_for<float>(count) + bytes_for<std::uint32_t>(count);
}

std::size_t SortedSinogram::tile_values(const Shape& shape) {
  return tile_columns * spread_stride(shape.angles);
}

Bytes SortedSinogram::sorting_bytes(const Shape& shape) {
  return bytes_for<std::byte>(active_kernels<SortKernels>().sort_scratch_bytes(shape.angles));
}

SortedSinogram::SortedSinogram(const Shape& shape, Arena& memory)
    : angles_(shape.angles),
      columns_(shape.columns),
      column_stride_(spread_stride(shape.angles)),
      values_(memory.take<float>(columns_ * column_stride_).data()),
      origins_(memory.take<std::uint32_t>(columns_ * column_stride_).data()) {}

Tile SortedSinogram::describe(std::size_t tile) const {
  const std::size_t start = tile * tile_columns * column_stride_;
  return {angles_, columns_of(tile).size(), columns_, values_ + start, origins_ + start, column_stride_};
}

void SortedSinogram::sort(std::size_t tile, const ConstBlock& block, std::size_t row, Arena scratch) {
  const auto& table = active_kernels<SortKernels>();
  void* const memory = scratch.take<std::byte>(table.sort_scratch_bytes(angles_)).data();
  const std::size_t first = columns_of(tile).begin;
  if (block.dtype == DType::u16) {
    table.u16.sort(block.view<std::uint16_t>().line(0, row) + first, describe(tile), memory);
  } else {
    table.f32.sort(block.view<float>().line(0, row) + first, describe(tile), memory);
  }
}

void SortedSinogram::unsort(std::size_t tile, std::span<const float> ranked, const Block& block,
                            std::size_t row, NonFinite non_finite, Arena scratch) const {
  const auto& table = active_kernels<SortKernels>();
  float* const unsorted = scratch.take<float>(ranked.size()).data();
  const std::size_t first = columns_of(tile).begin;
  const bool finite = non_finite == NonFinite::replace;
  if (block.dtype == DType::u16) {
    table.u16.unsort(ranked.data(), describe(tile), block.view<std::uint16_t>().line(0, row) + first, finite,
                     unsorted);
  } else {
    table.f32.unsort(ranked.data(), describe(tile), block.view<float>().line(0, row) + first, finite,
                     unsorted);
  }
}

void SortedSinogram::divide(std::size_t x, float divisor, ZeroDivisor zero_divisor, Arena scratch) {
  float* const values = values_ + x * column_stride_;
  if (divisor == 0) {
    for (float& value : std::span(values, angles_)) value = quotient(value, divisor, zero_divisor);
  } else if (active_kernels<StripeKernels>().divide(values, angles_, divisor) && divisor > 0) {
    return;
  }
  if (divisor < 0) {
    std::ranges::reverse(std::span(values, angles_));
    std::ranges::reverse(std::span(origins_ + x * column_stride_, angles_));
  }
  restore_order(x, scratch);
}

void SortedSinogram::replace(std::size_t x, const float* ranked, Arena scratch) {
  std::copy_n(ranked, angles_, values_ + x * column_stride_);
  restore_order(x, scratch);
}

// The values still ascend, short of NaN, but some may have become equal. Those go in the order of their
// angles.
void SortedSinogram::restore_order(std::size_t x, Arena scratch) {
  float* const values = values_ + x * column_stride_;
  std::uint32_t* const origins = origins_ + x * column_stride_;
  const auto find_disorder = active_kernels<StripeKernels>().find_disorder;
  constexpr std::size_t few_runs = 16;
  std::size_t runs = 0;
  for (std::size_t rank = find_disorder(values, origins, 0, angles_); rank < angles_;) {
    if (values[rank] != values[rank + 1] || ++runs > few_runs) {
      if (order_all_ties(values, origins, static_cast<std::uint32_t>(angles_), scratch)) return;
      return sort_again(values, origins, angles_, scratch);
    }
    Range equal{rank, rank + 2};
    while (equal.begin > 0 && values[equal.begin - 1] == values[rank]) --equal.begin;
    while (equal.end < angles_ && values[equal.end] == values[rank]) ++equal.end;
    std::sort(origins + equal.begin, origins + equal.end);
    rank = find_disorder(values, origins, equal.end - 1, angles_);
  }
}

}  // namespace sinoflow::inline kernels
