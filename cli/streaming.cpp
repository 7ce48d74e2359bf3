#include "cli/streaming.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "cli/signals.hpp"
#include "engine/job/process_resources.hpp"
#include "runtime/core/warnings.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {

Resources streaming_resources(const StreamingOptions& options, const Opening& opening) {
  return process_resources(options.max_memory, options.threads, opening, 0);
}

Resources fit_threads(Resources resources, FunctionRef<Bytes(std::size_t)> leased) {
  const auto fits = [&](std::size_t threads) {
    return resources.library_allowance + threads * allowance_per_worker + leased(threads) <=
           resources.max_memory.value_or(0);
  };
  while (resources.threads > 1 && !fits(resources.threads)) --resources.threads;
  resources.library_allowance += resources.threads * allowance_per_worker;
  return resources;
}

Bytes leasable_bytes(const Resources& resources, Bytes least_leased, const std::string& job,
                     const std::string& advice) {
  const Bytes least = std::max(resources.opening_peak, resources.library_allowance + least_leased);
  const Bytes budget = resources.max_memory.value_or(least);
  if (budget < least) {
    throw Error(fmt::format("{} needs {}, but {} {}", job, format_size_above(least, budget),
                            resources.memory_origin, format_size(budget)),
                fmt::format("The least that will do is --max-memory {}.{}{}", size_as_flag(least),
                            advice.empty() ? "" : " ", advice));
  }
  return budget - resources.library_allowance;
}

Bytes keep_codec_memory([[maybe_unused]] Bytes spare) {
#ifdef M_MMAP_THRESHOLD
  constexpr Bytes kept_by_a_heap = 8_MiB;
  constexpr Bytes kept = 4 * kept_by_a_heap;  // As many heaps as `main` allows.
  if (spare >= 4 * kept) {
    mallopt(M_MMAP_THRESHOLD, kept_by_a_heap / 2);
    mallopt(M_TRIM_THRESHOLD, kept_by_a_heap);
    return kept;
  }
#endif
  return 0;
}

ConsoleObserver::ConsoleObserver(std::string unit) : unit_(std::move(unit)) { defer_signals(); }

void ConsoleObserver::say(const std::string& line) { console_.show(stdout, line); }

void ConsoleObserver::say_written(const std::filesystem::path& output) {
  say(fmt::format("Wrote {} in {}, with a peak of {}.", output.string(),
                  format_duration(since_start_.seconds()), format_size(peak_resident_bytes())));
}

void ConsoleObserver::progress(std::size_t done, std::size_t total) {
  if (total == 0) return;
  if (done == 0) since_pass_ = since_line_ = {};
  const Progress progress{done, total, since_pass_.seconds(), unit_};
  if (!console_.is_terminal() && since_line_.seconds() >= seconds_between_progress_lines) {
    since_line_ = {};
    say("  " + progress.as_line());
  }
  console_.show_bar(progress);
}

void ConsoleObserver::warn(const std::string& message) {
  if (add_once(warnings_, message)) console_.show(stderr, "warning: " + message);
}

bool ConsoleObserver::wants_to_stop() const { return pending_signal() != 0; }

}  // namespace sinoflow
