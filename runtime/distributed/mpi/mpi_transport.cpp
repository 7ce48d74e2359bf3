// The only code that calls MPI. It is a module of its own, so that the program starts without that library.
// A failed call ends all ranks, as is MPI's default.
#include <mpi.h>

#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/core/bytes.hpp"
#include "runtime/distributed/polling.hpp"
#include "runtime/distributed/transport.hpp"

namespace sinoflow::inline runtime {
namespace {

constexpr Bytes largest_message = 64_MiB;
/// The library takes as much again for a reduction, outside the budget.
constexpr Bytes largest_reduction = 512_KiB;
/// Without help from the hardware, data move only while we poll.
constexpr std::chrono::microseconds longest_pause(20);

enum Tag : int { ready_tag, data_tag, cancel_tag };

template <class T, class Action>
void in_parts(std::span<T> whole, Bytes largest, const Action& action) {
  for (std::size_t first = 0; first < whole.size(); first += largest / sizeof(T))
    action(&whole[first], static_cast<int>(std::min(largest / sizeof(T), whole.size() - first)));
}

class MpiTransport : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override { MPI_Finalize(); }

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return size_; }

  void start_all_gather(Outgoing own, Incoming all) override {
    const int count = static_cast<int>(own.size());
    start(MPI_Iallgather, own.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE);
  }

  bool test_all_gather() override { return test_all(); }

  void broadcast(Incoming bytes) override {
    in_parts(bytes, largest_message,
             [&](std::byte* part, int count) { start(MPI_Ibcast, part, count, MPI_BYTE, 0); });
    wait();
  }

  void all_reduce_sum(std::span<std::uint64_t> counts) override { reduce(counts, MPI_UINT64_T, MPI_SUM); }
  void all_reduce_or(Incoming bytes) override { reduce(bytes, MPI_BYTE, MPI_BOR); }

  void send_receive(std::size_t to, std::span<const Outgoing> sent, std::size_t from,
                    std::span<const Incoming> received) override {
    const int receiver = static_cast<int>(to);
    const int sender = static_cast<int>(from);
    for (const Incoming piece : received) {
      in_parts(piece, largest_message, [&](std::byte* part, int count) {
        start(MPI_Irecv, part, count, MPI_BYTE, sender, data_tag);
      });
    }
    // Nothing is sent before its receive is posted, or the library would hold it in memory of its own.
    if (!received.empty()) start(MPI_Isend, nullptr, 0, MPI_BYTE, sender, ready_tag);
    if (!sent.empty()) poll_until(longest_pause, [&] { return try_receive_empty(receiver, ready_tag); });
    for (const Outgoing piece : sent) {
      in_parts(piece, largest_message, [&](const std::byte* part, int count) {
        start(MPI_Isend, part, count, MPI_BYTE, receiver, data_tag);
      });
    }
    wait();
  }

  void send_cancel() override {
    const std::lock_guard lock(mutex_);
    for (int other = 0; other < size_; ++other) {
      if (other == rank_) continue;
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(nullptr, 0, MPI_BYTE, other, cancel_tag, MPI_COMM_WORLD, &request);
      MPI_Request_free(&request);
    }
  }

  bool poll_cancel() override { return try_receive_empty(MPI_ANY_SOURCE, cancel_tag); }

  [[noreturn]] void abort(int status) override {
    const std::lock_guard lock(mutex_);
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  template <class Call, class... Arguments>
  void start(Call call, Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    call(arguments..., MPI_COMM_WORLD, &requests_.emplace_back());
  }

  bool test_all() {
    const std::lock_guard lock(mutex_);
    int ended = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &ended, MPI_STATUSES_IGNORE);
    if (ended != 0) requests_.clear();
    return ended != 0;
  }

  void wait() {
    poll_until(longest_pause, [this] { return test_all(); });
  }

  /// Returns whether an empty message had arrived.
  bool try_receive_empty(int sender, Tag tag) {
    const std::lock_guard lock(mutex_);
    int found = 0;
    MPI_Status status{};
    MPI_Iprobe(sender, tag, MPI_COMM_WORLD, &found, &status);
    if (found != 0) MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return found != 0;
  }

  template <class T>
  void reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) {
    in_parts(values, largest_reduction, [&](T* part, int count) {
      start(MPI_Iallreduce, MPI_IN_PLACE, part, count, type, operation);
      wait();
    });
  }

  int rank_ = 0;
  int size_ = 1;
  std::mutex mutex_;
  std::vector<MPI_Request> requests_;
};

}  // namespace
}  // namespace sinoflow::inline runtime

extern "C" sinoflow::Transport* sinoflow_start_transport() {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  auto transport = std::make_unique<sinoflow::MpiTransport>();
  return level >= MPI_THREAD_SERIALIZED ? transport.release() : nullptr;
}
