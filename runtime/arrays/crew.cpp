#include "runtime/arrays/crew.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "runtime/run/journal.hpp"

namespace sinoflow {

void Leg::report(double share) const {
  if (journal == nullptr) return;
  journal->progress(static_cast<std::size_t>(at(share)), total);
  if (journal->wants_to_stop()) throw Interrupted();
}

ChunkCrew::ChunkCrew(MemoryBudget& budget, const std::string& owner, Workers& workers, const SeatNeeds& needs,
                     std::size_t seats)
    : workers_(workers),
      needs_(needs),
      seats_(seats),
      memory_(budget, owner, seats * (Buffer::cost(needs.values) + Buffer::cost(needs.coding.scratch))),
      codecs_(budget.lease(owner, seats * Buffer::cost(needs.coding.codec))) {}

Seat ChunkCrew::seat(std::size_t number) const {
  const std::span<std::byte> own = memory_.bytes().subspan(number * (memory_.size() / seats_));
  return {own.first(needs_.values), own.subspan(Buffer::cost(needs_.values), needs_.coding.scratch)};
}

void ChunkCrew::for_each(std::size_t chunks, Task task, const Leg& leg) {
  for_each(chunks, task, {0, [](std::size_t /*task*/, std::size_t /*worker*/) {}}, leg);
}

void ChunkCrew::for_each(std::size_t chunks, Task task, const SideTasks& side, const Leg& leg) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> next_chunk = 0;
  std::atomic<std::size_t> next_side = 0;
  std::atomic<std::size_t> done = 0;
  const auto count_one = [&] {
    const auto share = static_cast<double>(++done) / static_cast<double>(chunks + side.count);
    if (std::this_thread::get_id() == caller) leg.report(share);
  };
  const std::size_t members = std::min(workers_.count(), std::min(seats_, chunks) + side.count);
  workers_.for_each(members, [&](std::size_t member, std::size_t /*worker*/) {
    try {
      // Chunks go first, as they are the long tasks.
      for (std::size_t chunk = 0; member < seats_ && (chunk = next_chunk++) < chunks; count_one())
        task(chunk, seat(member));
      for (std::size_t number = 0; (number = next_side++) < side.count; count_one()) side.run(number, member);
    } catch (...) {
      next_chunk = chunks;
      next_side = side.count;
      throw;
    }
  });
  leg.report(1);
}

}  // namespace sinoflow
