#include "tests/cluster/thread_transport.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

namespace sinoflow::testing {
namespace {

using Letter = std::vector<std::byte>;

struct PostOffice {
  std::mutex mutex;
  std::condition_variable changed;
  /// By sender and receiver.
  std::map<std::pair<std::size_t, std::size_t>, std::deque<Letter>> boxes;
  std::atomic<bool> alarm = false;
};

class ThreadTransport : public Transport {
 public:
  ThreadTransport(PostOffice& office, std::size_t rank, std::size_t size)
      : office_(office), rank_(rank), size_(size) {}

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return size_; }

  void start_gathering(Outgoing own, Incoming all) override {
    for (std::size_t to = 0; to < size_; ++to) send(to, own);
    gathered_ = all;
  }

  bool has_gathered() override {
    for (std::size_t from = 0; from < size_; ++from) {
      const std::lock_guard lock(office_.mutex);
      if (office_.boxes[{from, rank_}].empty()) return false;
    }
    const std::size_t each = gathered_.size() / size_;
    for (std::size_t from = 0; from < size_; ++from) take(from, gathered_.subspan(from * each, each));
    return true;
  }

  void broadcast(Incoming bytes) override {
    for (std::size_t to = 0; rank_ == 0 && to < size_; ++to) send(to, bytes);
    take(0, bytes);
  }

  void all_reduce_sum(std::span<std::uint64_t> counts) override { combine(counts, std::plus()); }
  void all_reduce_or(Incoming bytes) override { combine(bytes, std::bit_or()); }

  void swap(std::size_t to, std::span<const Outgoing> sent, std::size_t from,
            std::span<const Incoming> taken) override {
    for (const Outgoing piece : sent) send(to, piece);
    for (const Incoming piece : taken) take(from, piece);
  }

  void raise_alarm() override { office_.alarm = true; }
  bool hears_alarm() override { return office_.alarm; }
  [[noreturn]] void abort(int /*status*/) override { std::abort(); }

 private:
  void send(std::size_t to, Outgoing bytes) {
    const std::lock_guard lock(office_.mutex);
    office_.boxes[{rank_, to}].emplace_back(bytes.begin(), bytes.end());
    office_.changed.notify_all();
  }

  void take(std::size_t from, Incoming bytes) {
    std::unique_lock lock(office_.mutex);
    std::deque<Letter>& box = office_.boxes[{from, rank_}];
    office_.changed.wait(lock, [&] { return !box.empty(); });
    if (box.front().size() != bytes.size()) throw std::logic_error("two ranks are out of step");
    std::ranges::copy(box.front(), bytes.begin());
    box.pop_front();
  }

  template <class T, class Operation>
  void combine(std::span<T> values, Operation operation) {
    for (std::size_t to = 0; to < size_; ++to) send(to, std::as_bytes(values));
    std::ranges::fill(values, T{});
    std::vector<T> other(values.size());
    for (std::size_t from = 0; from < size_; ++from) {
      take(from, std::as_writable_bytes(std::span(other)));
      std::ranges::transform(values, other, values.begin(), operation);
    }
  }

  PostOffice& office_;
  std::size_t rank_;
  std::size_t size_;
  Incoming gathered_;
};

}  // namespace

void on_ranks(std::size_t count, const std::function<void(Communicator&)>& rank) {
  PostOffice office;
  std::vector<std::jthread> threads(count);
  for (std::size_t number = 0; number < count; ++number) {
    threads[number] = std::jthread([&, number] {
      Communicator communicator(count > 1 ? std::make_unique<ThreadTransport>(office, number, count)
                                          : nullptr);
      rank(communicator);
    });
  }
}

}  // namespace sinoflow::testing
