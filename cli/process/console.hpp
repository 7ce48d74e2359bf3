#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include "engine/job/observer.hpp"
#include "formats/storage/descriptor.hpp"
#include "runtime/core/stopwatch.hpp"

namespace sinoflow::cli {

/// The standard streams, with a progress bar below the other lines where the output is a terminal.
class Console : public engine::Observer {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override;

  void show(std::FILE* stream, const std::string& line);
  /// Says "Wrote OUTPUT in 2.1 s, with a peak of 90 MiB."
  void say_written(const std::filesystem::path& output);

  void say(const std::string& line) override { show(stdout, line); }
  void warn(const std::string& message) override { show(stderr, "warning: " + message); }
  void report_error(const std::string& message) override;
  /// It may be called often: the bar is drawn only as often as the eye can follow.
  void progress(const engine::Progress& progress) override;

 private:
  void erase_bar();

  Descriptor terminal_;
  bool bar_is_shown_ = false;
  Stopwatch since_start_;
  Stopwatch since_bar_;
};

}  // namespace sinoflow::cli
