#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "runtime/run/journal.hpp"
#include "runtime/run/stopwatch.hpp"

namespace sinoflow {

/// Tells of a run on the terminal, in user.log, and with more detail in debug.log.
class RunLog : public Journal {
 public:
  RunLog(const Plan& plan, const std::filesystem::path& run_folder);

  void say(const std::string& line);
  /// For debug.log alone.
  void note(const std::string& text);
  /// For the files alone: the terminal hears of an error from `main`.
  void record_error(const std::string& message);
  const std::vector<std::string>& warnings() const { return warnings_; }

  void section_started(std::size_t section) override;
  void progress(std::size_t slices_done, std::size_t slices) override;
  void section_ended(std::size_t section, const SectionRecord& record) override;
  void published(const Step& step, const std::string& side_output, const Value& value) override;
  void warn(const std::string& message) override;
  bool wants_to_stop() const override;

 private:
  void write_to_files(const std::string& line);

  const Plan& plan_;
  std::ofstream user_;
  std::ofstream debug_;
  std::vector<std::string> warnings_;
  Console console_;
  Stopwatch since_start_;
  Stopwatch since_pass_;
  Stopwatch since_line_;
};

}  // namespace sinoflow
