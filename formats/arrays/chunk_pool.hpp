// The one parallel loop over the chunks of arrays.
#pragma once

#include <span>
#include <string>

#include "formats/arrays/chunks.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/workers.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::inline formats {

/// The part of a job's progress that some work stands for.
struct ProgressRange {
  /// None within a pipeline, whose runner reports and stops between blocks.
  RunObserver* observer = nullptr;
  /// In the observer's unit, out of `total`.
  double from = 0;
  double to = 0;
  std::size_t total = 0;

  /// Between two shares of this one.
  ProgressRange part(double begin, double end) const { return {observer, at(begin), at(end), total}; }
  double at(double share) const { return share >= 1 ? to : from + (to - from) * share; }
  /// Says that this share is done. Throws Interrupted if the observer wants to stop.
  void report(double share) const;
};

/// What a worker needs to decode or encode one chunk.
struct WorkspaceNeeds {
  /// Zero where chunks have a place elsewhere.
  Bytes values = 0;
  CodingBytes coding;

  static WorkspaceNeeds to_read(const ChunkSource& source) {
    return {source.layout().chunk_bytes(), source.decoding()};
  }
  /// What one workspace takes from the budget.
  Bytes cost() const {
    return Buffer::cost(values) + Buffer::cost(coding.scratch) + Buffer::cost(coding.codec);
  }
};

struct Workspace {
  std::span<std::byte> values;
  std::span<std::byte> scratch;
  /// Among those of its pool.
  std::size_t number = 0;
};

/// Work that needs no workspace. `worker` is as `Workers::for_each` has it.
struct SideTasks {
  std::size_t count;
  FunctionRef<void(std::size_t task, std::size_t worker)> run;
};

/// Workers, of whom as many as the budget allows have a workspace: the memory for work on one chunk.
class ChunkPool {
 public:
  using Task = FunctionRef<void(std::size_t chunk, const Workspace& workspace)>;

  /// Leases `workspaces * needs.cost()`. There is at least one workspace.
  ChunkPool(MemoryBudget& budget, const std::string& owner, Workers& workers, const WorkspaceNeeds& needs,
            std::size_t workspaces);

  /// Runs `task` for each number below `chunks`, and starts them in order. The calling thread reports to
  /// `progress` between its tasks and at the end. After an exception no further task starts.
  void for_each(std::size_t chunks, Task task, const ProgressRange& progress = {});
  /// The same, while the workers that have no workspace, or find no chunk left, do `side`.
  void for_each(std::size_t chunks, Task task, const SideTasks& side, const ProgressRange& progress = {});

 private:
  Workspace workspace(std::size_t number) const;

  Workers& workers_;
  WorkspaceNeeds needs_;
  std::size_t workspaces_;
  Buffer memory_;
  /// Stands for what the codecs allocate by themselves.
  Lease codecs_;
};

}  // namespace sinoflow::inline formats
