#pragma once

#include <string>
#include <vector>

#include "engine/job/fault.hpp"
#include "engine/job/progress.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::engine {

/// Hears of a job on the thread that started it. The defaults do nothing.
class Observer {
 public:
  virtual ~Observer() = default;

  /// A line of the log.
  virtual void say(const std::string& /*line*/) {}
  virtual void warn(const std::string& /*message*/) {}
  /// A scan of a batch has failed. Any other error is thrown.
  virtual void report_error(const std::string& /*message*/) {}
  virtual void progress(const Progress& /*progress*/) {}
};

Observer& silent_observer();

/// For a run that is only a part of what the user has asked for: it passes on all but the log, and each
/// warning once.
class WithoutLog : public Observer {
 public:
  explicit WithoutLog(Observer& observer) : observer_(observer) {}

  void warn(const std::string& message) override {
    if (add_once(warnings_, message)) observer_.warn(message);
  }
  void progress(const Progress& progress) override { observer_.progress(progress); }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Observer& observer_;
  std::vector<std::string> warnings_;
};

/// Passes progress and each new warning from the runtime to the caller, and a request to stop back.
class RunReporter : public RunObserver {
 public:
  /// `unit` is what progress is counted in, as a plural.
  RunReporter(Observer& observer, StopRequest stop, std::string_view unit = "slices");

  const std::vector<std::string>& warnings() const { return warnings_; }

  /// A `done` of 0 starts the clock.
  void progress(std::size_t done, std::size_t total) final;
  void warn(const std::string& message) final;
  bool wants_to_stop() const final { return stop_.is_made(); }

 protected:
  Observer& observer() const { return observer_; }

 private:
  virtual void log_progress(const Progress& /*progress*/) {}
  virtual void log_warning(const std::string& /*message*/) {}

  Observer& observer_;
  StopRequest stop_;
  std::string_view unit_;
  std::vector<std::string> warnings_;
  Stopwatch since_pass_;
  Stopwatch since_line_;
};

}  // namespace sinoflow::engine
