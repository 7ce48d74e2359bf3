#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/core/reducer.hpp"
#include "runtime/distributed/transport.hpp"

namespace sinoflow::inline runtime {

/// The ranks that share a run. All make the same calls in the same order, from one thread at a time.
/// Each call starts with a barrier. A failed rank joins the next barrier from `finalize`, and the call then
/// throws Interrupted on the other ranks. So none waits for a message that will not come.
class Communicator final : public Reducer {
 public:
  /// Without a transport, a communicator of one.
  explicit Communicator(std::unique_ptr<Transport> transport = nullptr);

  std::size_t rank() const { return transport_ ? transport_->rank() : 0; }
  std::size_t size() const { return transport_ ? transport_->size() : 1; }
  bool is_root() const { return rank() == 0; }

  void barrier() { all_gather_ranges({}); }
  std::vector<Range> all_gather_ranges(Range own);
  std::vector<std::string> all_gather(const std::string& own) override;

  std::string broadcast(std::string text);
  std::size_t all_reduce_min(std::size_t own);
  std::size_t all_reduce_max(std::size_t own);
  bool all_reduce_and(bool own) { return all_reduce_min(own ? 1 : 0) == 1; }
  void all_reduce_sum(std::span<std::uint64_t> counts) override;
  void all_reduce_or(std::span<std::byte> bytes) override;

  /// For the `send_receive` calls that follow an all-gather. A rank must complete them even if it fails
  /// meanwhile.
  Transport& transport() const { return *transport_; }

  /// Whether another rank has failed or stopped. Any thread may ask.
  bool is_cancelled() const { return is_cancelled_; }

  /// The last call, which gathers every rank's `result`. A rank that ends early gives a `timeout` in seconds,
  /// and cancels the others. It gets nothing if they have not joined by then, or once it `gives_up`.
  std::optional<std::vector<std::string>> finalize(const std::string& result, std::optional<double> timeout,
                                                   const std::function<bool()>& gives_up = {});

 private:
  /// What each rank contributes to a barrier.
  struct Header {
    std::uint64_t is_finalizing = 0;
    Range numbers;
  };

  void start_headers(const Header& header);
  void wait_for_all_gather();
  bool any_rank_has(std::uint64_t is_finalizing) const;
  /// After a barrier in whose headers each rank has given its length.
  std::vector<std::string> all_gather_bytes(std::string own);

  /// Before the transport, which may still write to them after a timeout.
  Header own_;
  std::vector<Header> headers_;
  std::unique_ptr<Transport> transport_;
  std::atomic<bool> is_cancelled_ = false;
  std::jthread cancel_poller_;
};

}  // namespace sinoflow::inline runtime
