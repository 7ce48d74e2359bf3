#pragma once

#include <cstdio>
#include <string>

#include "cli/progress.hpp"
#include "formats/storage/descriptor.hpp"
#include "runtime/core/stopwatch.hpp"

namespace sinoflow {

/// How often progress goes into a log.
inline constexpr double seconds_between_progress_lines = 30;

/// The standard streams, with a progress bar below the other lines where the output is a terminal.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  bool is_terminal() const { return static_cast<bool>(terminal_); }
  void show(std::FILE* stream, const std::string& line);
  /// It may be called often: the bar is drawn only as often as the eye can follow.
  void show_bar(const Progress& progress);

 private:
  void erase_bar();

  Descriptor terminal_;
  bool bar_is_shown_ = false;
  Stopwatch since_bar_;
};

}  // namespace sinoflow
