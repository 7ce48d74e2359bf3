#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/distributed/transport.hpp"

namespace sinoflow {

/// The ranks that share a run. All make the same calls in the same order, from one thread at a time.
///
/// Each call starts with a meeting. A rank that has failed comes to the next meeting to `part`, and the call
/// then throws Interrupted on the others. So nobody waits for a message that will not come.
class Communicator {
 public:
  /// Without a transport, a communicator of one.
  explicit Communicator(std::unique_ptr<Transport> transport = nullptr);

  std::size_t rank() const { return transport_ ? transport_->rank() : 0; }
  std::size_t size() const { return transport_ ? transport_->size() : 1; }
  bool is_root() const { return rank() == 0; }

  void barrier() { all_gather({}); }
  // What every rank has given, in their order.
  std::vector<Range> all_gather(Range own);
  std::vector<std::string> gather(const std::string& own);

  std::string broadcast(std::string text);
  std::size_t all_reduce_min(std::size_t own);
  std::size_t all_reduce_max(std::size_t own);
  bool all_reduce_and(bool own) { return all_reduce_min(own ? 1 : 0) == 1; }
  void all_reduce_sum(std::span<std::uint64_t> counts);
  void all_reduce_or(std::span<std::byte> bytes);

  /// For the swaps that follow an announcement. A rank must see them through, whatever fails meanwhile.
  Transport& transport() const { return *transport_; }

  /// Whether another rank has left early. Any thread may ask.
  bool is_cancelled() const { return is_cancelled_; }

  /// The last call, which gathers every rank's last words. A rank that leaves early gives the seconds that it
  /// will wait for the others, and gets nothing if they have not come by then, or once it `gives_up`.
  std::optional<std::vector<std::string>> part(const std::string& words, std::optional<double> patience,
                                               const std::function<bool()>& gives_up = {});

 private:
  struct Greeting {
    std::uint64_t is_parting = 0;
    Range numbers;
  };

  void start_meeting(const Greeting& greeting);
  void wait_for_gathering();
  bool anyone_has(std::uint64_t is_parting) const;
  /// After a meeting at which each has given its length.
  std::vector<std::string> gather_texts(std::string own);

  /// Before the transport, which may still write to them after a meeting was given up.
  Greeting own_;
  std::vector<Greeting> greetings_;
  std::unique_ptr<Transport> transport_;
  std::atomic<bool> is_cancelled_ = false;
  std::jthread lookout_;
};

}  // namespace sinoflow
