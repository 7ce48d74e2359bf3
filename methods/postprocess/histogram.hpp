#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <vector>

#include "runtime/method/line_loops.hpp"
#include "runtime/method/method.hpp"

namespace sinoflow::methods {

/// Exact counts, to which many workers add at once. Each has 16-bit counters of its own, which stay in its
/// cache, and carries into the totals when one wraps round.
class Histogram {
 public:
  static Footprint footprint(std::size_t bins) {
    return {.tables = bytes_for<std::uint64_t>(bins), .tables_per_worker = bytes_for<std::uint16_t>(bins)};
  }

  void start(std::size_t bins, Arena& tables, const Context& context) {
    totals_ = tables.take<std::uint64_t>(bins);
    std::memset(totals_.data(), 0, totals_.size_bytes());
    counters_.resize(context.workers());
    for (std::span<std::uint16_t>& counters : counters_) counters = tables.take<std::uint16_t>(bins);
    context.for_each(counters_.size(), [&](std::size_t index, Worker& /*worker*/) {
      std::memset(counters_[index].data(), 0, counters_[index].size_bytes());
    });
  }

  /// Counts the values of a line. `find_bins(values, bins, count)` gets them as floats, a piece at a time.
  template <class Bin, class FindBins>
  void add(const Line& line, DType dtype, FindBins find_bins) {
    constexpr std::size_t piece = 1024;
    std::array<float, piece> converted;
    std::array<Bin, piece> found;
    std::uint16_t* const counters = counters_[line.worker].data();
    for (std::size_t first = 0; first < line.columns; first += piece) {
      const std::size_t count = std::min(piece, line.columns - first);
      const void* values = static_cast<const std::byte*>(line.input) + first * size_of(dtype);
      if (dtype != DType::f32) {
        convert_to_float(values, dtype, converted.data(), count);
        values = converted.data();
      }
      find_bins(static_cast<const float*>(values), found.data(), count);
      for (const Bin bin : std::span(found).first(count)) {
        if (++counters[bin] == 0)
          std::atomic_ref(totals_[bin]).fetch_add(1U << 16U, std::memory_order_relaxed);
      }
    }
  }

  /// Once, at the end: the counts of all bins, over the whole volume. Those outside `used` must be empty.
  std::span<std::uint64_t> finish(Range used, const Context& context) {
    constexpr std::size_t bins_per_task = 2048;
    context.for_each(divide_up(used.size(), bins_per_task), [&](std::size_t task, Worker& /*worker*/) {
      const Range bins = used.piece(used.begin + task * bins_per_task, bins_per_task);
      for (const std::span<std::uint16_t> counters : counters_) {
        for (std::size_t bin = bins.begin; bin < bins.end; ++bin) totals_[bin] += counters[bin];
      }
    });
    context.reducer().all_reduce_sum(totals_.subspan(used.begin, used.size()));
    return totals_;
  }

 private:
  std::span<std::uint64_t> totals_;
  std::vector<std::span<std::uint16_t>> counters_;
};

}  // namespace sinoflow::methods
