#include "cli/process/this_process.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>

#include "cli/process/child_process.hpp"
#include "cli/process/signals.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::cli {
namespace {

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
    mallopt(M_MMAP_THRESHOLD, 128_KiB);
    mallopt(M_TRIM_THRESHOLD, 128_KiB);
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
