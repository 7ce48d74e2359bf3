#include "engine/job/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

namespace sinoflow::engine {

std::string Progress::as_line() const {
  std::string line = fmt::format("{}%, {} of {} {}", 100 * done / total, done, total, unit);
  if (done == 0 || seconds <= 0) return line;
  const double rate = static_cast<double>(done) / seconds;
  return fmt::format("{}, {:.1f} {}/s, {} left", line, rate, unit,
                     format_duration(static_cast<double>(total - done) / rate));
}

std::string Progress::as_bar(std::size_t width) const {
  constexpr std::size_t room_for_line = 60;
  const std::size_t length =
      std::clamp<std::size_t>(width, room_for_line + 4, room_for_line + 40) - room_for_line;
  const std::string filled(length * done / total, '#');
  return fmt::format("  [{:-<{}}] {}", filled, length, as_line()).substr(0, width);
}

std::string format_duration(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 10) return fmt::format("{:.2f} s", seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string present_time(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), format, &local);
  return text.data();
}

}  // namespace sinoflow::engine
