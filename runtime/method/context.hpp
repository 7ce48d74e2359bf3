#pragma once

#include <span>
#include <string>

#include "runtime/core/arena.hpp"
#include "runtime/core/reducer.hpp"
#include "runtime/core/workers.hpp"
#include "runtime/method/reporter.hpp"

namespace sinoflow::inline runtime {

/// The memory that a method needs besides its input and output. Add sizes up with `bytes_for`.
struct Footprint {
  /// Kept from `start` to `finish`.
  Bytes tables = 0;
  /// For the length of one call. The other methods of the section use the same memory between calls.
  Bytes shared = 0;
  /// For the length of one task of a parallel loop.
  Bytes per_worker = 0;
  /// More tables, once for each worker.
  Bytes tables_per_worker = 0;

  Bytes all_tables(std::size_t workers) const { return tables + workers * tables_per_worker; }
  Bytes scratch(std::size_t workers) const {
    return round_up(shared, cache_line) + workers * round_up(per_worker, cache_line);
  }
};

/// The averaged dark and flat, rows x columns each, as they stand at a step's place in the pipeline.
struct References {
  std::span<const float> dark;
  /// With `Averaging::by_run`, one image after the other.
  std::span<const float> flat;
  /// Where those are several, when each projection was taken: 1.25 is a quarter of the way from the second
  /// image to the third. None is before the first or after the last.
  std::span<const float> moments;
  /// For each projection, the factor that brings its counts above the dark to one exposure. Empty where all
  /// frames have the same.
  std::span<const float> gains;
};

/// The thread that runs a task.
struct Worker {
  std::size_t index;
  /// Holds `Footprint::per_worker`, and starts empty for each task.
  Arena scratch;
};

/// What the runtime lends a method for one call.
class Context {
 public:
  /// `memory` holds `footprint.scratch(workers.count())`.
  Context(Workers& workers, const Footprint& footprint, std::span<std::byte> memory, std::size_t batch,
          Reporter& reporter, Reducer& reducer = Reducer::single_rank())
      : scratch(memory.first(round_up(footprint.shared, cache_line))),
        workers_(workers),
        worker_memory_(memory.data() + round_up(footprint.shared, cache_line)),
        per_worker_(round_up(footprint.per_worker, cache_line)),
        batch_(batch),
        reporter_(reporter),
        reducer_(reducer) {}

  std::size_t workers() const { return workers_.count(); }
  /// The number of slices that the footprint was asked for. No call brings more, and some bring fewer.
  std::size_t batch() const { return batch_; }

  /// The same memory, for a method that this one calls on fewer slices.
  Context for_batch(std::size_t batch) const {
    Context lent = *this;
    lent.batch_ = batch;
    return lent;
  }

  /// A parallel loop. Results must not depend on which worker runs which task.
  void for_each(std::size_t tasks, FunctionRef<void(std::size_t, Worker&)> task) const {
    workers_.for_each(tasks, [&](std::size_t index, std::size_t thread) {
      Worker worker{thread, Arena({worker_memory_ + thread * per_worker_, per_worker_})};
      task(index, worker);
    });
  }

  void warn(const std::string& message) const { reporter_.warn(message); }
  void publish(const std::string& side_output, const Value& value) const {
    reporter_.publish(side_output, value);
  }
  void illustrate(const Curve& curve) const { reporter_.illustrate(curve); }

  /// A method sees only its rank's share. In `finish`, this turns its totals into those of the whole volume.
  Reducer& reducer() const { return reducer_; }

  /// Holds `Footprint::shared`, and starts empty for each call.
  Arena scratch;
  /// Empty unless the method's needs ask for them. They stay in place from `start` to `finish`.
  References references;

 private:
  Workers& workers_;
  std::byte* worker_memory_;
  Bytes per_worker_;
  std::size_t batch_;
  Reporter& reporter_;
  Reducer& reducer_;
};

}  // namespace sinoflow::inline runtime
