#include "methods/centre/survey/air.hpp"

#include <algorithm>
#include <cmath>

#include "methods/centre/survey/statistics.hpp"

namespace sinoflow::methods {
namespace {

/// Of the sample's contrast: what the air may vary by.
constexpr double tolerated_share = 0.02;
/// In strips, of which there are 64 or more.
constexpr std::size_t wide_air = 8;

/// Strips of columns, counted from one side.
struct Strips {
  const Sinogram& sinogram;
  std::size_t width;
  bool is_right;

  Range columns(Range strips) const {
    return is_right ? Range{sinogram.columns - strips.end * width, sinogram.columns - strips.begin * width}
                    : Range{strips.begin * width, strips.end * width};
  }
  /// A strip's mean in each line.
  std::vector<double> series(std::size_t strip) const {
    std::vector<double> means(sinogram.lines());
    for (std::size_t line = 0; line < means.size(); ++line)
      means[line] = mean_of(sinogram.line(line).subspan(columns({strip, strip + 1}).begin, width));
    return means;
  }
};

std::vector<double> difference_of(std::vector<double> series, const std::vector<double>& other) {
  for (std::size_t line = 0; line < series.size(); ++line) series[line] -= other[line];
  return series;
}

bool stands_still(const std::vector<double>& series, double tolerance) {
  return deviation_of(series) < tolerance + 1.3 * noise_of(series);
}

}  // namespace

Air::Air(const Sinogram& sinogram) {
  const std::vector<double> profile = sinogram.profile();
  const double contrast = quantile_of(profile, 0.98) - quantile_of(profile, 0.02);
  const double tolerance = tolerated_share * contrast;
  const std::size_t width = std::max<std::size_t>(1, sinogram.columns / 64);
  const double roughness = noise_of(profile) / std::sqrt(static_cast<double>(width));
  const Strips from_left{sinogram, width, false};
  const Strips from_right{sinogram, width, true};
  // The beam may flicker or fade, but then alike at both sides.
  const bool are_sides_alike =
      stands_still(difference_of(from_left.series(0), from_right.series(0)), tolerance);

  const auto air_from = [&](const Strips& strips) {
    const std::vector<double> outermost = strips.series(0);
    if (!are_sides_alike && !stands_still(outermost, tolerance)) return Range{};
    std::size_t count = 1;
    double lowest = 0;
    for (; 2 * (count + 1) * width < sinogram.columns; ++count) {
      // The rim of a cylinder on the axis stands still too, but it rises inwards.
      const std::vector<double> rise = difference_of(strips.series(count), outermost);
      lowest = std::min(lowest, mean_of<double>(rise));
      if (!stands_still(rise, tolerance / 2) || mean_of<double>(rise) > lowest + tolerance + 4 * roughness)
        break;
    }
    if (count < 3) return Range{};
    // The sample's faint rim lies in the inner strips.
    const std::size_t kept = count - std::max<std::size_t>(1, count / 3);
    const auto rise_at = [&](std::size_t strip) {
      return mean_of<double>(difference_of(strips.series(strip), outermost));
    };
    // A few strips of a wide sample rise as little, but go on so. Air ends where the sample begins.
    const bool ends_clearly = count >= wide_air || rise_at(2 * count) > 8 * std::max(rise_at(kept - 1), 0.0) +
                                                                            2 * tolerance + 8 * roughness;
    return ends_clearly ? strips.columns({0, kept}) : Range{};
  };
  reaches_both_ends = std::max(std::abs(profile.front()), std::abs(profile.back())) < 5 * tolerance;
  left = air_from(from_left);
  right = air_from(from_right);

  std::vector<double> levels;
  for (const Range side : {left, right}) {
    if (!side.empty()) levels.push_back(mean_of(std::span(profile).subspan(side.begin, side.size())));
  }
  is_on_both_sides = levels.size() == 2 && std::abs(levels[0] - levels[1]) < 4 * tolerance + 4 * roughness;
  if (!levels.empty()) level = is_on_both_sides ? mean_of<double>(levels) : std::ranges::min(levels);
  std::vector<double> outer = from_left.series(0);
  std::ranges::copy(from_right.series(0), std::back_inserter(outer));
  brightest = std::min(quantile_of(profile, 0.02), quantile_of(std::move(outer), 0.05));
}

}  // namespace sinoflow::methods
