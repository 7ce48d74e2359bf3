#pragma once

#include <exception>
#include <string>

namespace sinoflow {

/// Why a command has ended early. It may be thrown, where ranks have agreed on one.
struct Fault : std::exception {
  /// The exit status. 0 for a rank that has stopped only because another has.
  int status = 0;
  /// What has stopped it, or 0.
  int signal = 0;
  /// Empty where there is nothing to say, or another rank says it.
  std::string message;

  const char* what() const noexcept override { return message.c_str(); }
};

/// Of the exception that is being handled.
Fault current_fault();
/// Of a run that was told to stop: by a signal if one has come, or else by another rank.
Fault fault_of_stopping();

/// Tells the user, and gives the exit status. After a signal it does not return.
int announce(const Fault& fault);

}  // namespace sinoflow
