#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "runtime/core/bytes.hpp"
#include "tests/support/temporary_folder.hpp"

namespace sinoflow::testing {

using Words = std::vector<std::string>;

/// The sanitizers slow a run down, and their own memory makes its resident size meaningless.
#ifdef SINOFLOW_SANITIZED
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

struct Ending {
  /// As a shell gives it: 128 and the number for a signal.
  int status = 0;
  std::string out;
  std::string err;
  /// The kernel's figure, from `sinoflow` alone.
  Bytes peak = 0;
};

/// A child process, with its output captured.
class Process {
 public:
  explicit Process(const Words& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(int signal) const;
  Ending wait();

 private:
  TemporaryFolder streams_;
  pid_t id_ = 0;
};

/// The path of the program under test.
std::string program();

/// Runs it to its end. `launcher` is a command that runs the words after it.
Ending sinoflow(const Words& arguments, const Words& launcher = {}, const std::string& binary = program());

/// A launcher that runs some shell commands first.
inline Words after(const std::string& commands) {
  return {"/bin/sh", "-c", commands + " && exec \"$@\"", "sh"};
}

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace sinoflow::testing
