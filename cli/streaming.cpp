#include "cli/streaming.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/signals.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {
namespace {

/// The program with Debian's libraries. It is fixed so that the least budget is the same each time.
constexpr Bytes usual_allowance = 32_MiB;
/// Code that is paged in later, and small allocations.
constexpr Bytes growth_while_running = 14_MiB;
/// What is measured is rounded up to this, so that it seldom differs from run to run.
constexpr Bytes allowance_step = 16_MiB;
/// A thread's stack, and its share of the heap.
constexpr Bytes allowance_per_thread = 512_KiB;

}  // namespace

Resources streaming_resources(const StreamingOptions& options) {
  const std::size_t threads = options.threads ? *options.threads : usable_cores();
  const Bytes program =
      std::max(usual_allowance, round_up(resident_bytes() + growth_while_running, allowance_step));
  Resources resources{.threads = threads,
                      .library_allowance = program + threads * allowance_per_thread,
                      .opening_peak = round_up(peak_resident_bytes(), allowance_step)};
  if (options.max_memory.kind == MemoryChoice::Kind::given) resources.max_memory = options.max_memory.bytes;
  if (options.max_memory.kind == MemoryChoice::Kind::available) {
    const MemoryLimit limit = available_memory();
    resources.max_memory = limit.bytes;
    resources.memory_origin = "the budget, which comes from " + limit.origin + ", is";
  }
  return resources;
}

Bytes leasable_bytes(const Resources& resources, Bytes least_leased, const std::string& job,
                     const std::string& advice) {
  const Bytes least = std::max(resources.opening_peak, resources.library_allowance + least_leased);
  const Bytes budget = resources.max_memory.value_or(least);
  if (budget < least) {
    throw Error(fmt::format("{} needs {}, but {} {}", job, format_size(least), resources.memory_origin,
                            format_size(budget)),
                fmt::format("The least that will do is --max-memory {}.{}{}", size_as_flag(least),
                            advice.empty() ? "" : " ", advice));
  }
  return budget - resources.library_allowance;
}

ConsoleJournal::ConsoleJournal(std::string unit) : unit_(std::move(unit)) { defer_signals(); }

void ConsoleJournal::say(const std::string& line) { console_.show(stdout, line); }

void ConsoleJournal::say_written(const std::filesystem::path& output) {
  say(fmt::format("Wrote {} in {}, with a peak of {}.", output.string(),
                  format_duration(since_start_.seconds()), format_size(peak_resident_bytes())));
}

void ConsoleJournal::progress(std::size_t done, std::size_t total) {
  if (total == 0) return;
  if (done == 0) since_pass_ = since_line_ = {};
  const Progress progress{done, total, since_pass_.seconds(), unit_};
  if (!console_.is_terminal() && since_line_.seconds() >= seconds_between_progress_lines) {
    since_line_ = {};
    say("  " + progress.as_line());
  }
  console_.show_bar(progress);
}

void ConsoleJournal::warn(const std::string& message) {
  if (std::ranges::find(warnings_, message) != warnings_.end()) return;
  warnings_.push_back(message);
  console_.show(stderr, "warning: " + message);
}

bool ConsoleJournal::wants_to_stop() const { return pending_signal() != 0; }

}  // namespace sinoflow
