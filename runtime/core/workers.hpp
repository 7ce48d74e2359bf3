#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline runtime {

/// A fixed number of threads for parallel loops, the caller among them. The I/O threads may start loops too.
class Workers {
 public:
  /// `wants_to_stop` is called before each task, and true ends the loop with Interrupted.
  explicit Workers(std::size_t count, std::function<bool()> wants_to_stop = {});
  ~Workers();

  std::size_t count() const { return count_; }

  /// Runs `task(index, worker)` for each index below `tasks`, and passes on the first exception.
  /// `worker` is below `count()`, and no two running tasks of one loop have the same. Loops do not nest.
  void for_each(std::size_t tasks, FunctionRef<void(std::size_t, std::size_t)> task);

 private:
  struct Pool;
  std::size_t count_;
  std::function<bool()> wants_to_stop_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace sinoflow::inline runtime
