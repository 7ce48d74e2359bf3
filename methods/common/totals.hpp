// What a method counts over the whole volume. A `Total` starts empty, and has a `merge` whose order does not
// matter.
#pragma once

#include <vector>

#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// A total for each worker, on cache lines of its own.
template <class Total>
class WorkerTotals {
 public:
  void start(const Context& context) { totals_.resize(context.workers()); }
  Total& operator[](std::size_t worker) { return totals_[worker].total; }

  /// Over all workers and ranks.
  Total reduce(const Context& context) const {
    Total all;
    for (const Padded& own : totals_) all.merge(own.total);
    return context.reducer().all_reduce(all);
  }

 private:
  struct alignas(cache_line) Padded {
    Total total;
  };
  std::vector<Padded> totals_;
};

}  // namespace sinoflow::methods
