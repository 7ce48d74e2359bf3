#include "tests/cluster/thread_transport.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

namespace sinoflow::testing {
namespace {

using Message = std::vector<std::byte>;

struct Network {
  std::mutex mutex;
  std::condition_variable changed;
  /// By sender and receiver.
  std::map<std::pair<std::size_t, std::size_t>, std::deque<Message>> queues;
  std::atomic<bool> is_cancelled = false;
};

class ThreadTransport : public Transport {
 public:
  ThreadTransport(Network& network, std::size_t rank, std::size_t size)
      : network_(network), rank_(rank), size_(size) {}

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return size_; }

  void start_all_gather(Outgoing own, Incoming all) override {
    for (std::size_t to = 0; to < size_; ++to) send(to, own);
    gathered_ = all;
  }

  bool test_all_gather() override {
    for (std::size_t from = 0; from < size_; ++from) {
      const std::lock_guard lock(network_.mutex);
      if (network_.queues[{from, rank_}].empty()) return false;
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

  void send_receive(std::size_t to, std::span<const Outgoing> sent, std::size_t from,
                    std::span<const Incoming> received) override {
    for (const Outgoing piece : sent) send(to, piece);
    for (const Incoming piece : received) take(from, piece);
  }

  void send_cancel() override { network_.is_cancelled = true; }
  bool poll_cancel() override { return network_.is_cancelled; }
  [[noreturn]] void abort(int /*status*/) override { std::abort(); }

 private:
  void send(std::size_t to, Outgoing bytes) {
    const std::lock_guard lock(network_.mutex);
    network_.queues[{rank_, to}].emplace_back(bytes.begin(), bytes.end());
    network_.changed.notify_all();
  }

  void take(std::size_t from, Incoming bytes) {
    std::unique_lock lock(network_.mutex);
    std::deque<Message>& queue = network_.queues[{from, rank_}];
    network_.changed.wait(lock, [&] { return !queue.empty(); });
    if (queue.front().size() != bytes.size()) throw std::logic_error("two ranks are out of step");
    std::ranges::copy(queue.front(), bytes.begin());
    queue.pop_front();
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

  Network& network_;
  std::size_t rank_;
  std::size_t size_;
  Incoming gathered_;
};

}  // namespace

void on_ranks(std::size_t count, const std::function<void(Communicator&)>& rank) {
  Network network;
  std::vector<std::jthread> threads(count);
  for (std::size_t number = 0; number < count; ++number) {
    threads[number] = std::jthread([&, number] {
      Communicator communicator(count > 1 ? std::make_unique<ThreadTransport>(network, number, count)
                                          : nullptr);
      rank(communicator);
    });
  }
}

}  // namespace sinoflow::testing
