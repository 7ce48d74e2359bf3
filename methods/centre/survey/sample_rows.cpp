#include "methods/centre/survey/sample_rows.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "methods/centre/survey/statistics.hpp"

namespace sinoflow::methods {
namespace {

/// The correlation of neighbouring bins must be this many times what chance gives noise.
constexpr double least_significance = 5;
/// Of the amplitude in the row with the most motion. An unsteady beam moves in the air too, but far less.
constexpr double least_share_of_motion = 0.05;

/// Takes from each line its mean, and its share of the profile that all have: the intensity of the beam may
/// drift.
void subtract_static_background(std::span<float> values, std::size_t columns) {
  std::vector<double> profile(columns);
  for (std::size_t first = 0; first < values.size(); first += columns) {
    const std::span<float> line = values.subspan(first, columns);
    const auto mean =
        static_cast<float>(std::accumulate(line.begin(), line.end(), 0.0) / static_cast<double>(columns));
    for (std::size_t x = 0; x < columns; ++x) profile[x] += line[x] -= mean;
  }
  const double squares = std::inner_product(profile.begin(), profile.end(), profile.begin(), 0.0);
  for (std::size_t first = 0; squares > 0 && first < values.size(); first += columns) {
    const std::span<float> line = values.subspan(first, columns);
    const double share = std::inner_product(profile.begin(), profile.end(), line.begin(), 0.0) / squares;
    for (std::size_t x = 0; x < columns; ++x) line[x] -= static_cast<float>(share * profile[x]);
  }
}

/// The amplitude of what neighbouring columns share, or 0 where that may be noise or rounding.
double motion_in(std::span<float> values, std::size_t columns) {
  constexpr double rounding = 1e-5;
  subtract_static_background(values, columns);
  double own = 0;
  double shared = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    own += static_cast<double>(values[i]) * values[i];
    if (i % columns > 0) shared += static_cast<double>(values[i]) * values[i - 1];
  }
  if (!(shared > least_significance / std::sqrt(static_cast<double>(values.size())) * own)) return 0;
  const double amplitude = std::sqrt(shared / static_cast<double>(values.size()));
  return amplitude > rounding ? amplitude : 0;
}

}  // namespace

std::vector<std::size_t> rows_of_sample(const Bands& rows, std::span<const std::size_t> views) {
  const Bands::Layout& layout = rows.layout();
  std::vector<double> motions;
  for (std::size_t band = 0; band < layout.rows.size(); ++band) {
    std::vector<float> values;
    for (const std::size_t view : views)
      std::ranges::copy(rows.values(band, view), std::back_inserter(values));
    motions.push_back(motion_in(values, layout.columns()));
  }
  // Not the row with the most motion: the detector's last ones may be unlit, and wild after the correction.
  std::vector<double> moving = motions;
  std::erase(moving, 0.0);
  if (moving.empty()) return {};
  const double least = least_share_of_motion * quantile_of(std::move(moving), 0.95);
  std::vector<std::size_t> found;
  for (std::size_t band = 0; band < motions.size(); ++band) {
    if (motions[band] > least) found.push_back(layout.rows[band]);
  }
  return found;
}

std::vector<std::size_t> rows_with_shadow(const Bands& rows, std::span<const std::size_t> views) {
  constexpr double least_attenuation = 0.15;
  const Bands::Layout& layout = rows.layout();
  std::vector<std::size_t> found;
  for (std::size_t band = 0; band < layout.rows.size(); ++band) {
    std::vector<double> profile(layout.columns());
    for (const std::size_t view : views) {
      for (std::size_t x = 0; x < profile.size(); ++x)
        profile[x] += rows.values(band, view)[x] / static_cast<double>(views.size());
    }
    if (quantile_of(profile, 0.95) - quantile_of(profile, 0.05) > least_attenuation + 3 * noise_of(profile))
      found.push_back(layout.rows[band]);
  }
  return found;
}

}  // namespace sinoflow::methods
