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

ChunkPool::ChunkPool(MemoryBudget& budget, const std::string& owner, const WorkspaceNeeds& needs,
                     std::size_t workspaces)
    : needs_(needs),
      workspaces_(workspaces),
      memory_(budget, owner, workspaces * (Buffer::cost(needs.values) + Buffer::cost(needs.coding.scratch))),
      codecs_(budget.lease(owner, workspaces * Buffer::cost(needs.coding.codec))) {}

Workspace ChunkPool::workspace(std::size_t number) const {
  const std::span<std::byte> own = memory_.bytes().subspan(number * (memory_.size() / workspaces_));
  return {own.first(needs_.values), own.subspan(Buffer::cost(needs_.values), needs_.coding.scratch), number};
}

void ChunkPool::for_each(std::size_t chunks, Task task, const ProgressRange& progress) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> done = 0;
  io::for_each(chunks, workspaces_, [&](std::size_t chunk, std::size_t lane) {
    task(chunk, workspace(lane));
    const auto share = static_cast<double>(++done) / static_cast<double>(chunks);
    if (std::this_thread::get_id() == caller) progress.report(share);
  });
  progress.report(1);
}

}  // namespace sinoflow::inline formats
