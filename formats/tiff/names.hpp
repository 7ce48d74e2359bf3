// What the names of a series of files say of its order.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::inline formats::tiff {

/// No detector has more. A longer axis is one of frames, whatever it is called.
inline constexpr std::size_t most_channels = 16;

/// What one name says. Each number is NaN where there is none.
struct Label {
  /// Names that differ only in their numbers have the same.
  std::size_t series = 0;
  double channel = NAN;
  /// Where a series is numbered twice over, the same for files that differ only in the last number.
  std::size_t part = 0;
  /// The counter, or else the last number that changes. Never a time of day.
  double number = NAN;
  double degrees = NAN;
  /// A unit in the last digit of `degrees`.
  double rounding = 0;
  /// A number before the counter would give the series another order.
  bool is_shuffled = false;
  /// It lacks a number that others of its series have.
  bool is_short = false;
};

/// Runs of digits are compared as numbers, and letters without their case.
bool naturally_before(std::string_view left, std::string_view right);

/// The letters of a name in lower case, without its ending.
std::string series_name(std::string_view name);

/// The last number in a name, or NaN.
double last_number(std::string_view name);

/// Sorts names by series, by channel, and then by their counter or else their numbers, signs included.
/// Returns their labels in that order.
std::vector<Label> sort_and_label(std::vector<std::string>& names);

}  // namespace sinoflow::inline formats::tiff
