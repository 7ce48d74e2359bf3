#pragma once

#include <string>
#include <string_view>

namespace sinoflow::engine {

/// How far a pass has come.
struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
  double seconds = 0;
  std::string_view unit = "slices";
  /// True twice a minute, which is often enough for a log.
  bool is_for_log = false;

  /// "25%, 16 of 64 slices, 31.2 slices/s, 2 s left".
  std::string as_line() const;
  /// The same behind a bar, in at most `width` columns.
  std::string as_bar(std::size_t width) const;
};

/// "0.42 s", "12 s", "3 min 05 s", "2 h 07 min".
std::string format_duration(double seconds);

/// The local time, in a format of `strftime`.
std::string present_time(const char* format);

}  // namespace sinoflow::engine
