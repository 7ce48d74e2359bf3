#include "methods/postprocess/histogram.hpp"

#include <cstring>

namespace sinoflow {

void Histogram::start(std::size_t bins, Arena& tables, const Context& context) {
  totals_ = tables.take<std::uint64_t>(bins);
  std::memset(totals_.data(), 0, totals_.size_bytes());
  counters_.resize(context.workers());
  for (std::span<std::uint16_t>& counters : counters_) counters = tables.take<std::uint16_t>(bins);
  context.for_each(counters_.size(), [&](std::size_t index, Worker& /*worker*/) {
    std::memset(counters_[index].data(), 0, counters_[index].size_bytes());
  });
}

std::span<std::uint64_t> Histogram::finish(Range used, const Context& context) {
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

}  // namespace sinoflow
