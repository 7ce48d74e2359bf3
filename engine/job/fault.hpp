#pragma once

#include <cstdint>
#include <exception>
#include <stop_token>
#include <string>

namespace sinoflow::engine {

class ProcessOwner;

/// Why a job has ended early. It may be thrown, where ranks have agreed on one.
struct Fault : std::exception {
  /// `cancelled` is a rank that has stopped only because another has.
  enum class Kind : std::uint8_t { cancelled, stopped, failed, wrong_usage, bug };

  explicit Fault(Kind what_kind, std::string text = {}, int by_signal = 0)
      : kind(what_kind), message(std::move(text)), signal(by_signal) {}

  Kind kind;
  /// Empty where there is nothing to say, or another rank says it.
  std::string message;
  /// What has stopped it, or 0.
  int signal;

  const char* what() const noexcept override { return message.c_str(); }
};

/// The two ways in which a job is told to stop.
struct StopRequest {
  std::stop_token token;
  ProcessOwner* owner = nullptr;

  /// Call it before the first file is written that would have to be cleared up.
  void defer_signals() const;
  int signal() const;
  bool is_made() const { return token.stop_requested() || signal() != 0; }
  /// Throws Interrupted as soon as it is made.
  void sleep(double seconds) const;
  /// Of a job that has been interrupted: by this request, or else by another rank.
  Fault as_fault() const {
    return Fault(is_made() ? Fault::Kind::stopped : Fault::Kind::cancelled, {}, signal());
  }
};

/// Of the exception that is being handled.
Fault current_fault(const StopRequest& stop);

/// As the engine's calls do.
[[noreturn]] void throw_as_error(const Fault& fault);

}  // namespace sinoflow::engine
