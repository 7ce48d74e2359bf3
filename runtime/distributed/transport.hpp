#pragma once

#include <cstdint>
#include <span>

namespace sinoflow::inline runtime {

/// The messages that ranks can send each other. `Communicator` is their one user, and keeps the calls of all
/// ranks in step. One thread at a time calls it, except for the two calls that cancel.
class Transport {
 public:
  using Outgoing = std::span<const std::byte>;
  using Incoming = std::span<std::byte>;

  virtual ~Transport() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;

  /// Starts to fill `all` with every rank's `own`, in the order of the ranks.
  virtual void start_all_gather(Outgoing own, Incoming all) = 0;
  virtual bool test_all_gather() = 0;

  // These block, so a barrier must first have shown that every rank will make the same call.

  /// From rank 0.
  virtual void broadcast(Incoming bytes) = 0;
  virtual void all_reduce_sum(std::span<std::uint64_t> counts) = 0;
  /// Sets each bit that any rank has set.
  virtual void all_reduce_or(Incoming bytes) = 0;
  /// Sends pieces to one rank while it receives pieces from another. Both know their number and their sizes.
  virtual void send_receive(std::size_t to, std::span<const Outgoing> sent, std::size_t from,
                            std::span<const Incoming> received) = 0;

  /// To all other ranks, without waiting.
  virtual void send_cancel() = 0;
  /// Whether another rank's `send_cancel` has arrived.
  virtual bool poll_cancel() = 0;

  /// Ends the processes of all ranks.
  [[noreturn]] virtual void abort(int status) = 0;
};

/// What the MPI module exports under `transport_starter_name`. It gives null where the library cannot be
/// called from several threads in turn.
using TransportStarter = Transport* (*)();
inline constexpr const char* transport_starter_name = "sinoflow_start_transport";

}  // namespace sinoflow::inline runtime
