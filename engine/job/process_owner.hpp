#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "engine/job/fault.hpp"
#include "runtime/core/bytes.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::engine {

/// What only a program may do that has its process to itself, as the command has. With an owner, a budget
/// bounds the whole process. Without one, it bounds what the job adds.
class ProcessOwner {
 public:
  virtual ~ProcessOwner() = default;

  /// Calls `work`, during which the process can allocate only `room` more. Throws `refusal` beyond that.
  virtual void limit_memory(Bytes room, const Error& refusal, FunctionRef<void()> work) = 0;
  /// Codecs allocate anew for each block, and on fresh pages compressing takes twice as long. If `spare` is
  /// ample, the heap keeps such memory until the next call. Returns what that may hold, which must not be
  /// leased.
  virtual Bytes keep_codec_memory(Bytes spare) = 0;

  /// From now on there are files to clear up, so a signal must only be noted.
  virtual void defer_signals() = 0;
  /// The signal that has come, or 0.
  virtual int pending_signal() const = 0;
  /// A thread that ends the process that many `seconds` after a signal, whatever the others are waiting for.
  /// It calls `on_expiry` first.
  virtual std::jthread start_signal_deadline(double seconds, std::function<void()> on_expiry) = 0;
  /// For `on_expiry`, which must not call an observer that another thread may be in.
  virtual void print_at_deadline(const std::string& line) = 0;

  /// Does `work` in a child process, so that a crash ends only that. Gives what has gone wrong there.
  virtual std::optional<Fault> isolate(FunctionRef<void()> work) = 0;
};

}  // namespace sinoflow::engine
