#include "engine/look/sample_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sinoflow::engine {
namespace {

constexpr std::size_t surveyed_projections = 12;
constexpr std::size_t most_survey_bins = 160;
/// Of neighbouring bins. Noise has 0, give or take 0.04.
constexpr double least_coherence = 0.25;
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
  if (!(shared > least_coherence * own)) return 0;
  const double amplitude = std::sqrt(shared / static_cast<double>(values.size()));
  return amplitude > rounding ? amplitude : 0;
}

}  // namespace

SampleSurvey::SampleSurvey(const Shape& scan)
    : projections_(std::min(surveyed_projections, scan.angles)),
      rows_(scan.rows),
      bin_(divide_up(scan.columns, most_survey_bins)),
      bins_(scan.columns / bin_) {
  for (std::size_t index = 0; index < projections_.size(); ++index)
    projections_[index] = index * scan.angles / projections_.size();
}

Watch SampleSurvey::watch(std::span<float> binned) const {
  Sample sample{Pattern::projection, {}};
  for (const std::size_t angle : projections_) sample.runs.push_back({angle, angle + 1});
  return {sample, [*this, binned](const ConstBlock& block) {
            const View<const float> view = block.view<float>();
            for (std::size_t index = 0; index < projections_.size(); ++index) {
              if (!view.angles.contains(projections_[index])) continue;
              for (std::size_t row = view.rows.begin; row < view.rows.end; ++row) {
                const float* line = view.line(projections_[index], row);
                for (float& mean : binned.subspan((row * projections_.size() + index) * bins_, bins_)) {
                  mean = std::accumulate(line, line + bin_, 0.0F) / static_cast<float>(bin_);
                  line += bin_;
                }
              }
            }
          }};
}

std::vector<std::size_t> SampleSurvey::rows_of_sample(std::span<float> binned) const {
  const std::size_t size = projections_.size() * bins_;
  std::vector<double> motions(rows_);
  for (std::size_t row = 0; row < rows_; ++row)
    motions[row] = motion_in(binned.subspan(row * size, size), bins_);
  // Not the row with the most motion: the detector's last ones may be unlit, and wild after the correction.
  std::vector<double> moving = motions;
  std::erase(moving, 0.0);
  if (moving.empty()) return {};
  std::ranges::sort(moving, std::greater());
  const double least = least_share_of_motion * moving[moving.size() / 20];
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < rows_; ++row) {
    if (motions[row] > least) rows.push_back(row);
  }
  return rows;
}

std::vector<Range> spread_runs(std::span<const std::size_t> rows, std::size_t count) {
  constexpr std::size_t most_radius = 2;
  count = std::min(count, rows.size());
  const std::size_t radius = std::min(most_radius, rows.size() / 64);
  std::vector<Range> runs;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t row = rows[(2 * index + 1) * rows.size() / (2 * count)];
    runs.push_back({row - radius, row + radius + 1});
  }
  return runs;
}

}  // namespace sinoflow::engine
