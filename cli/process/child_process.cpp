#include "cli/process/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/process/signals.hpp"
#include "cli/process/this_process.hpp"
#include "formats/storage/descriptor.hpp"
#include "runtime/core/stopwatch.hpp"

namespace sinoflow::cli {
namespace {

[[noreturn]] void fail_to_start() {
  throw Error("cannot start a process: " + std::generic_category().message(errno),
              "See 'ulimit -u' and 'ulimit -n'.");
}

[[noreturn]] void run_as_child(FunctionRef<void()> work, pid_t parent, const Descriptor& to_parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) std::_Exit(1);
  stop_deferring_signals();
  // It ends with _Exit: what is left to destroy is the parent's.
  try {
    work();
  } catch (const std::exception&) {
    const engine::Fault fault = current_fault();
    dprintf(to_parent.get(), "%s", fault.message.c_str());
    std::fflush(nullptr);
    if (fault.signal != 0) die_of(fault.signal);
    std::_Exit(exit_status(fault));
  }
  std::fflush(nullptr);
  std::_Exit(0);
}

/// All that the child says until it ends. Nothing where it had to be killed, and may never end.
std::optional<std::string> read_from_child(pid_t child, const Descriptor& from_child) {
  constexpr int poll_milliseconds = 20;
  // A run has given up waiting for its threads by then, and has had time for its last report.
  constexpr double timeout_seconds = 1.7;
  std::optional<Stopwatch> since_signal;
  std::string said;
  while (!since_signal || since_signal->seconds() < timeout_seconds) {
    if (pending_signal() != 0 && !since_signal) {
      // A terminal sends SIGINT to the child too, and a second one would end it before it has saved its work.
      kill(child, pending_signal() == SIGINT ? SIGTERM : pending_signal());
      since_signal.emplace();
    }
    pollfd watched{.fd = from_child.get(), .events = POLLIN, .revents = 0};
    if (poll(&watched, 1, poll_milliseconds) <= 0) continue;
    std::array<char, 4096> piece{};
    const ssize_t size = read(from_child.get(), piece.data(), piece.size());
    if (size <= 0) return said;
    said.append(piece.data(), static_cast<std::size_t>(size));
  }
  kill(child, SIGKILL);
  return std::nullopt;
}

}  // namespace

std::optional<engine::Fault> in_child_process(FunctionRef<void()> work) {
  // Where that is ignored, as it may have been since the start, a child leaves no status.
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) fail_to_start();
  if (child == 0) run_as_child(work, parent, to_parent);
  to_parent = {};

  engine::Fault fault(engine::Fault::Kind::failed);
  const std::optional<std::string> said = read_from_child(child, from_child);
  int ending = 0;
  if (!said) {
    fault.signal = SIGKILL;
  } else if (waitpid(child, &ending, 0) != child) {
    fault.message = "its process left no exit status";
  } else if (WIFSIGNALED(ending)) {
    fault.signal = WTERMSIG(ending);
  } else if (WEXITSTATUS(ending) != 0) {
    if (WEXITSTATUS(ending) == usage_error_status) fault.kind = engine::Fault::Kind::wrong_usage;
    fault.message =
        said->empty() ? fmt::format("its process ended with status {}", WEXITSTATUS(ending)) : *said;
  } else {
    return std::nullopt;
  }
  return fault;
}

}  // namespace sinoflow::cli
