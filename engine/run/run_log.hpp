#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "engine/report/timeline.hpp"
#include "engine/run/monitor.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow {

/// Tells of a run on the terminal, in user.log, and with more detail in debug.log. Times go to the monitor,
/// and what the report draws to the timeline.
class RunLog : public RunObserver {
 public:
  /// A resumed run adds to the logs. On ranks after the first there are none, and only the warnings are kept.
  enum class Mode : std::uint8_t { fresh, continued, silent };

  RunLog(const Plan& plan, const std::filesystem::path& run_folder, Mode mode, Monitor& monitor,
         Timeline& timeline);

  void say(const std::string& line);
  /// For debug.log alone.
  void note(const std::string& text);
  /// For the files alone: the terminal hears of an error from `main`.
  void record_error(const std::string& message);
  const std::vector<std::string>& warnings() const { return warnings_; }

  void section_started(std::size_t section) override;
  void section_skipped(std::size_t section) override;
  void progress(std::size_t slices_done, std::size_t slices) override;
  void section_ended(std::size_t section, const SectionRecord& record) override;
  void published(const Step& step, const std::string& side_output, const Value& value) override;
  void illustrated(const Step& step, const Curve& curve) override { timeline_.add_search(step, curve); }
  void warn(const std::string& message) override;
  void timed(const Timing& timing) override { monitor_.add(section_, timing); }
  bool wants_to_stop() const override;

 private:
  void write_to_files(const std::string& line);

  const Plan& plan_;
  bool is_silent_;
  Monitor& monitor_;
  Timeline& timeline_;
  std::size_t section_ = 0;
  std::ofstream user_;
  std::ofstream debug_;
  std::vector<std::string> warnings_;
  Console console_;
  Stopwatch since_start_;
  Stopwatch since_pass_;
  Stopwatch since_line_;
};

}  // namespace sinoflow
