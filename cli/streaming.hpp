// What the commands share that stream arrays without a pipeline.
#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/options.hpp"
#include "engine/job/opening.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow {

/// It measures the process, so call it once the input is open.
Resources streaming_resources(const StreamingOptions& options, const Opening& opening);

/// Drops threads, down to one, until the budget has room for what so many would lease. The allowance of the
/// result covers its threads: all the rest of `max_memory` may be leased.
Resources fit_threads(Resources resources, FunctionRef<Bytes(std::size_t threads)> leased);

/// What a command may lease, if it needs at least `least_leased`. Refuses a budget that is too small, with
/// the least that will do. `job` begins the sentence "... needs 1 GiB", and `advice` follows the hint.
Bytes leasable_bytes(const Resources& resources, Bytes least_leased, const std::string& job,
                     const std::string& advice = {});

/// Codecs allocate anew for each block, and on fresh pages compressing takes twice as long. If `spare` is
/// ample, this lets the heap keep such memory from now on. Returns what that may hold, which must not be
/// leased.
Bytes keep_codec_memory(Bytes spare);

/// Shows a bar on a terminal, a line now and then in a log, and each warning once. From its construction on,
/// a signal only makes it want to stop: throw `Interrupted` then, so that what is unfinished is removed. One
/// thread at a time may use it.
class ConsoleObserver : public RunObserver {
 public:
  /// What progress is counted in, as a plural.
  explicit ConsoleObserver(std::string unit = "chunks");

  void say(const std::string& line);
  /// Says "Wrote OUTPUT in 2.1 s, with a peak of 90 MiB."
  void say_written(const std::filesystem::path& output);

  /// A `done` of 0 starts the clock.
  void progress(std::size_t done, std::size_t total) override;
  void warn(const std::string& message) override;
  bool wants_to_stop() const override;

 private:
  std::string unit_;
  Console console_;
  std::vector<std::string> warnings_;
  Stopwatch since_start_;
  Stopwatch since_pass_;
  Stopwatch since_line_;
};

}  // namespace sinoflow
