#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "engine/job/observer.hpp"
#include "engine/report/timeline.hpp"
#include "engine/run/monitor.hpp"
#include "runtime/core/stopwatch.hpp"

namespace sinoflow::engine {

/// Tells of a run to the observer, in user.log, and with more detail in debug.log. Times go to the monitor,
/// and what the report draws to the timeline.
class RunLog : public RunReporter {
 public:
  /// A resumed run adds to the logs. On ranks after the first there are none, and only the warnings are kept.
  RunLog(const Plan& plan, const std::filesystem::path& run_folder, bool is_root, bool resumes,
         Monitor& monitor, Timeline& timeline, Observer& observer, const StopRequest& stop);

  void say(const std::string& line);
  /// For debug.log alone.
  void note(const std::string& text);
  /// For the files alone: the caller gets the error itself.
  void record_error(const std::string& message);

  void section_started(std::size_t section) override;
  void section_skipped(std::size_t section) override;

  void section_ended(std::size_t section, const SectionRecord& record) override;
  void published(const Step& step, const std::string& side_output, const Value& value) override;
  void illustrated(const Step& step, const Curve& curve) override { timeline_.add_search(step, curve); }

  void timed(const Timing& timing) override { monitor_.add(section_, timing); }

 private:
  struct Said {
    const Step* step;
    std::string name;
    Value value;
  };

  void log_progress(const Progress& progress) override;
  void log_warning(const std::string& message) override { write_to_files("warning: " + message); }
  void write_to_files(const std::string& line);

  const Plan& plan_;
  Monitor& monitor_;
  Timeline& timeline_;
  std::size_t section_ = 0;
  std::ofstream user_;
  std::ofstream debug_;
  Stopwatch since_start_;
  Stopwatch since_flush_;
  std::vector<Said> said_;
};

}  // namespace sinoflow::engine
