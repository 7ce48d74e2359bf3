#include "tests/emulator/card/queues.hpp"

#include <algorithm>

namespace sinoflow::emulator {
namespace {

bool is_ready(const Queue& queue) {
  return !queue.pending.empty() && queue.pending.front().after.has_passed();
}

/// Work waits only for older work, so this ends.
Queue& first_needed_by(Queue& queue) {
  return is_ready(queue) ? queue : first_needed_by(*queue.pending.front().after.queue);
}

}  // namespace

bool Mark::has_passed() const { return !queue || queue->done >= count; }

std::shared_ptr<Queue> Queues::make(int device) {
  std::erase_if(queues_, [](const auto& queue) { return queue.use_count() == 1 && queue->pending.empty(); });
  return queues_.emplace_back(std::make_shared<Queue>(Queue{.device = device}));
}

void Queues::push(Queue& queue, Work work) {
  work.serial = ++pushed_;
  queue.pending.push_back(std::move(work));
}

std::vector<Mark> Queues::ends(int device) const {
  std::vector<Mark> marks;
  for (const auto& queue : queues_) {
    if (queue->device == device && !queue->pending.empty()) marks.push_back(end_of(queue));
  }
  std::sort(marks.begin(), marks.end(), [](const Mark& a, const Mark& b) {
    return a.queue->pending.back().serial > b.queue->pending.back().serial;
  });
  return marks;
}

Queue& Queues::newest_ready() const {
  const auto rank = [](const auto& queue) { return is_ready(*queue) ? queue->pending.front().serial : 0; };
  return **std::max_element(queues_.begin(), queues_.end(),
                            [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
}

void Queues::run_until(const Mark& mark, Order order) {
  while (!mark.has_passed()) {
    Queue& queue = order == Order::lazy ? first_needed_by(*mark.queue) : newest_ready();
    if (const Work& work = queue.pending.front(); work.run) work.run();
    queue.pending.pop_front();
    ++queue.done;
  }
}

bool Queues::has_work_using(std::span<const std::byte> memory) const {
  const auto is_inside = [&](const void* place) {
    return place >= memory.data() && place < memory.data() + memory.size();
  };
  for (const auto& queue : queues_) {
    for (const Work& work : queue->pending) {
      if (std::any_of(work.uses.begin(), work.uses.end(), is_inside)) return true;
    }
  }
  return false;
}

void Queues::drop_all() {
  for (const auto& queue : queues_) {
    queue->done += queue->pending.size();
    queue->pending.clear();
  }
}

}  // namespace sinoflow::emulator
