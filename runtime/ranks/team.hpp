#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/ranks/wire.hpp"

namespace sinoflow {

/// The ranks that share a run. All make the same calls in the same order, from one thread at a time.
///
/// Each call starts with a meeting. A rank that has failed comes to the next meeting to `part`, and the call
/// then throws Interrupted on the others. So nobody waits for a message that will not come.
class Team {
 public:
  /// Without a wire, a team of one.
  explicit Team(std::unique_ptr<Wire> wire = nullptr);

  std::size_t rank() const { return wire_ ? wire_->rank() : 0; }
  std::size_t size() const { return wire_ ? wire_->size() : 1; }
  bool leads() const { return rank() == 0; }

  void meet() { announce({}); }
  // What every rank has given, in their order.
  std::vector<Range> announce(Range own);
  std::vector<std::string> gather(const std::string& own);

  std::string from_leader(std::string text);
  std::size_t least(std::size_t own);
  std::size_t most(std::size_t own);
  bool all(bool own) { return least(own ? 1 : 0) == 1; }
  void add_up(std::span<std::uint64_t> counts);
  void unite(std::span<std::byte> bytes);

  /// For the swaps that follow an announcement. A rank must see them through, whatever fails meanwhile.
  Wire& wire() const { return *wire_; }

  /// Whether another rank has left early. Any thread may ask.
  bool is_called_off() const { return is_called_off_; }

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

  /// Before the wire, which may still write to them after a meeting was given up.
  Greeting own_;
  std::vector<Greeting> greetings_;
  std::unique_ptr<Wire> wire_;
  std::atomic<bool> is_called_off_ = false;
  std::jthread lookout_;
};

}  // namespace sinoflow
