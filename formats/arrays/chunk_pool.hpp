// The one parallel loop over the chunks of arrays.
#pragma once

#include <span>
#include <string>

#include "formats/arrays/chunks.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/io_pool.hpp"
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

/// What a task needs to decode or encode one chunk.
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

/// A loop of the I/O pool whose tasks each have a workspace: the memory for work on one chunk. With more of
/// them than cores, some chunks are decoded while others are on their way.
class ChunkPool {
 public:
  using Task = FunctionRef<void(std::size_t chunk, const Workspace& workspace)>;

  /// Leases `workspaces * needs.cost()`. There is at least one workspace.
  ChunkPool(MemoryBudget& budget, const std::string& owner, const WorkspaceNeeds& needs,
            std::size_t workspaces);
  /// For a source or a sink, within `Staging::for_each_task(needs.cost())`.
  ChunkPool(MemoryBudget& budget, const WorkspaceNeeds& needs)
      : ChunkPool(budget, owners::io_staging, needs, io::limits().lanes_for(needs.cost())) {}

  std::size_t workspaces() const { return workspaces_; }

  /// Runs `task` for each number below `chunks`, and starts them in order. The calling thread reports to
  /// `progress` between its tasks and at the end. After an exception no further task starts.
  void for_each(std::size_t chunks, Task task, const ProgressRange& progress = {});

 private:
  Workspace workspace(std::size_t number) const;

  WorkspaceNeeds needs_;
  std::size_t workspaces_;
  Buffer memory_;
  /// Stands for what the codecs allocate by themselves.
  Lease codecs_;
};

}  // namespace sinoflow::inline formats
