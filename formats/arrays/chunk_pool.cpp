#include "formats/arrays/chunk_pool.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace sinoflow::inline formats {

void ProgressRange::report(double share) const {
  if (observer == nullptr) return;
  observer->progress(static_cast<std::size_t>(at(share)), total);
  if (observer->wants_to_stop()) throw Interrupted();
}

ChunkPool::ChunkPool(MemoryBudget& budget, const std::string& owner, Workers& workers,
                     const WorkspaceNeeds& needs, std::size_t workspaces)
    : workers_(workers),
      needs_(needs),
      workspaces_(workspaces),
      memory_(budget, owner, workspaces * (Buffer::cost(needs.values) + Buffer::cost(needs.coding.scratch))),
      codecs_(budget.lease(owner, workspaces * Buffer::cost(needs.coding.codec))) {}

Workspace ChunkPool::workspace(std::size_t number) const {
  const std::span<std::byte> own = memory_.bytes().subspan(number * (memory_.size() / workspaces_));
  return {own.first(needs_.values), own.subspan(Buffer::cost(needs_.values), needs_.coding.scratch), number};
}

void ChunkPool::for_each(std::size_t chunks, Task task, const ProgressRange& progress) {
  for_each(chunks, task, {0, [](std::size_t /*task*/, std::size_t /*worker*/) {}}, progress);
}

void ChunkPool::for_each(std::size_t chunks, Task task, const SideTasks& side,
                         const ProgressRange& progress) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> next_chunk = 0;
  std::atomic<std::size_t> next_side = 0;
  std::atomic<std::size_t> done = 0;
  const auto count_one = [&] {
    const auto share = static_cast<double>(++done) / static_cast<double>(chunks + side.count);
    if (std::this_thread::get_id() == caller) progress.report(share);
  };
  const std::size_t members = std::min(workers_.count(), std::min(workspaces_, chunks) + side.count);
  workers_.for_each(members, [&](std::size_t member, std::size_t /*worker*/) {
    try {
      // Chunks go first, as they are the long tasks.
      for (std::size_t chunk = 0; member < workspaces_ && (chunk = next_chunk++) < chunks; count_one())
        task(chunk, workspace(member));
      for (std::size_t number = 0; (number = next_side++) < side.count; count_one()) side.run(number, member);
    } catch (...) {
      next_chunk = chunks;
      next_side = side.count;
      throw;
    }
  });
  progress.report(1);
}

}  // namespace sinoflow::inline formats
