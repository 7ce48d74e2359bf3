#include "cli/process/this_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <system_error>

#include "cli/process/signals.hpp"
#include "engine/job/fault.hpp"
#include "formats/storage/descriptor.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/usage.hpp"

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

/// Does `work` in a copy of this process, which must have one thread and have deferred its signals. Gives
/// what has gone wrong there, and prints nothing of it.
///
/// A signal to this process is passed on, and the call then returns within two seconds. The child never
/// outlives this process.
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
    fault.message =
        said->empty() ? fmt::format("its process ended with status {}", WEXITSTATUS(ending)) : *said;
  } else {
    return std::nullopt;
  }
  return fault;
}

constexpr int most_heaps = 4;

std::string_view message_for_crash;

/// HDF5 does not survive every failure to allocate: it may crash as it undoes a copy of a virtual dataset's
/// mappings.
void end_with_refusal(int signal) {
  if (errno == ENOMEM && ::write(STDERR_FILENO, message_for_crash.data(), message_for_crash.size()) >= 0)
    ::_exit(1);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// While it lasts, the process can allocate only so much more.
class DataLimit {
 public:
  DataLimit(Bytes room, const Error& refusal) : message_(fmt::format("error: {}\n", refusal.what())) {
    getrlimit(RLIMIT_DATA, &before_);
    message_for_crash = message_;
    const rlimit lowered{std::min<rlim_t>(before_.rlim_cur, mapped_bytes().data + room), before_.rlim_max};
    struct sigaction action {};
    action.sa_handler = end_with_refusal;
    sigaction(SIGSEGV, is_sanitized ? nullptr : &action, &on_crash_);
    if (!is_sanitized) setrlimit(RLIMIT_DATA, &lowered);
  }
  DataLimit(const DataLimit&) = delete;
  DataLimit& operator=(const DataLimit&) = delete;
  ~DataLimit() {
    setrlimit(RLIMIT_DATA, &before_);
    sigaction(SIGSEGV, &on_crash_, nullptr);
  }

 private:
  // A sanitizer ends the process where it is refused memory.
#ifdef SINOFLOW_SANITIZED
  static constexpr bool is_sanitized = true;
#else
  static constexpr bool is_sanitized = false;
#endif

  std::string message_;
  rlimit before_{};
  struct sigaction on_crash_ {};
};

class CommandProcess : public engine::ProcessOwner {
 public:
  void limit_memory(Bytes room, const Error& refusal, FunctionRef<void()> work) override {
    try {
      const DataLimit limit(room, refusal);
      work();
    } catch (const std::bad_alloc&) {
      throw Error(refusal);
    }
  }

  Bytes keep_codec_memory([[maybe_unused]] Bytes spare) override {
#ifdef M_MMAP_THRESHOLD
    constexpr Bytes kept_by_a_heap = 8_MiB;
    constexpr Bytes kept = most_heaps * kept_by_a_heap;
    if (spare >= 4 * kept) {
      mallopt(M_MMAP_THRESHOLD, kept_by_a_heap / 2);
      mallopt(M_TRIM_THRESHOLD, kept_by_a_heap);
      return kept;
    }
#endif
    return 0;
  }

  void defer_signals() override { cli::defer_signals(); }
  int pending_signal() const override { return cli::pending_signal(); }
  /// `on_expiry` gets 0.35 s more.
  std::jthread start_signal_deadline(double seconds, std::function<void()> on_expiry) override {
    using namespace std::chrono_literals;
    return start_ticker(
        25ms, [this, seconds, on_expiry = std::move(on_expiry), since_signal = Stopwatch()]() mutable {
          if (pending_signal() == 0) since_signal = {};
          if (since_signal.seconds() < seconds || pending_signal() == 0) return;
          // A disk that has held up the run may hold up its last report too.
          const std::jthread backstop = start_ticker(350ms, [this] { die_of(pending_signal()); });
          on_expiry();
          die_of(pending_signal());
        });
  }
  void print_at_deadline(const std::string& line) override { std::fputs((line + "\n").c_str(), stderr); }
  std::optional<engine::Fault> isolate(FunctionRef<void()> work) override { return in_child_process(work); }
};

}  // namespace

engine::ProcessOwner& this_process() {
  static CommandProcess process;
  return process;
}

void limit_heap_growth() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 128_KiB);
  mallopt(M_ARENA_MAX, ulimit_memory() ? 1 : most_heaps);
#endif
}

int exit_status(const engine::Fault& fault) {
  switch (fault.kind) {
    case engine::Fault::Kind::cancelled: return 0;
    case engine::Fault::Kind::stopped: return 128 + fault.signal;
    case engine::Fault::Kind::wrong_usage: return usage_error_status;
    case engine::Fault::Kind::bug: return 70;
    default: return 1;
  }
}

int print_fault(const engine::Fault& fault) {
  std::fflush(nullptr);
  if (!fault.message.empty()) std::fprintf(stderr, "error: %s\n", fault.message.c_str());
  if (fault.signal != 0) die_of(fault.signal);
  return exit_status(fault);
}

}  // namespace sinoflow::cli
