#include "methods/centre/survey/sinogram.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "methods/centre/survey/statistics.hpp"

namespace sinoflow::methods {
namespace {

/// With two more columns at either end, which go on in a straight line.
void extend(std::span<const float> line, std::vector<float>& extended) {
  const std::size_t last = line.size() - 1;
  extended.resize(line.size() + 4);
  std::ranges::copy(line, extended.begin() + 2);
  for (std::size_t k = 1; k <= 2; ++k) {
    extended[2 - k] = 2 * line[0] - line[k];
    extended[2 + last + k] = 2 * line[last] - line[last - k];
  }
}

}  // namespace

Blend Blend::of_lines(std::span<const double> phases, std::size_t first, std::size_t count, double phase) {
  const std::span<const double> used = phases.subspan(first, count);
  const double mean = mean_of(used);
  // So that views which all but coincide give their mean, and not a wild slope.
  double squares = 1e-12 + 1e-3 * (phase - mean) * (phase - mean);
  for (const double each : used) squares += (each - mean) * (each - mean);
  Blend blend{first};
  for (const double each : used) {
    blend.weights.push_back(
        static_cast<float>(1 / static_cast<double>(count) + (each - mean) * (phase - mean) / squares));
  }
  return blend;
}

Blend Blend::around(std::span<const double> phases, std::size_t count, double phase) {
  std::size_t first = std::ranges::lower_bound(phases, phase) - phases.begin();
  std::size_t end = first;
  // One from either side, if there is one: to interpolate is safer.
  if (first > 0 && end < phases.size()) --first, ++end;
  while (end - first < std::min(count, phases.size())) {
    const bool goes_back =
        end == phases.size() || (first > 0 && phase - phases[first - 1] < phases[end] - phase);
    goes_back ? --first : ++end;
  }
  return of_lines(phases, first, end - first, phase);
}

std::vector<float> Sinogram::blended(const Blend& blend) const {
  std::vector<float> sum(columns);
  for (std::size_t index = 0; index < blend.weights.size(); ++index) {
    const std::span<const float> part = line(blend.first + index);
    const float weight = blend.weights[index];
    for (std::size_t x = 0; x < columns; ++x) sum[x] += weight * part[x];
  }
  return sum;
}

std::vector<double> Sinogram::profile() const {
  std::vector<double> means(columns);
  const double share = 1 / static_cast<double>(lines());
  for (std::size_t index = 0; index < lines(); ++index) {
    const std::span<const float> part = line(index);
    for (std::size_t x = 0; x < columns; ++x) means[x] += share * part[x];
  }
  return means;
}

void Sinogram::subtract(std::span<const double> profile) {
  for (std::size_t index = 0; index < lines(); ++index) {
    const std::span<float> part = line(index);
    for (std::size_t x = 0; x < columns; ++x) part[x] -= static_cast<float>(profile[x]);
  }
}

Range Sinogram::clear_columns() const {
  // As attenuations.
  constexpr double least_step = 0.02;
  constexpr double least_shadow = 0.05;
  const std::vector<double> means = profile();
  const double step = least_step + 5 * noise_of(means);
  const auto shadowed_from = [&](bool is_right) {
    const auto column = [&](std::size_t place) { return is_right ? columns - 1 - place : place; };
    std::size_t count = 0;

    for (std::size_t place = 1; place < columns / 5; ++place) {
      const double fall = means[column(place - 1)] - means[column(place)];
      if (fall < step || means[column(0)] < means[column(place + 2)] + least_shadow) continue;
      std::vector<double> falls(lines());
      for (std::size_t index = 0; index < lines(); ++index)
        falls[index] = line(index)[column(place - 1)] - line(index)[column(place)];
      if (deviation_of(falls) < fall / 4 + 1.3 * noise_of(falls)) count = place + 1;
    }
    return count;
  };
  return {shadowed_from(false), columns - shadowed_from(true)};
}

void Sinogram::crop(Range kept) {
  const std::size_t count = lines();
  for (std::size_t index = 0; index < count && kept.size() < columns; ++index)
    std::memmove(&values[index * kept.size()], &values[index * columns + kept.begin],
                 kept.size() * sizeof(float));
  columns = kept.size();
  values.resize(count * columns);
}

// A column's stripe is its median distance from its neighbours, which a thin part of the sample that
// lingers there does not change.
void Sinogram::remove_stripes() {
  constexpr std::size_t reach = 3;
  constexpr std::size_t most_lines = 15;
  const std::size_t count = std::min(most_lines, lines());
  std::vector<double> stripes(columns);
  for (std::size_t x = 0; x < columns; ++x) {
    const std::size_t side = std::min({reach, x, columns - 1 - x});
    float distances[most_lines];
    for (std::size_t index = 0; index < count; ++index) {
      const float* const here = &line((2 * index + 1) * lines() / (2 * count))[x];
      float near[2 * reach + 1];
      std::copy(here - side, here + side + 1, near);
      std::nth_element(near, near + side, near + 2 * side + 1);
      distances[index] = *here - near[side];
    }
    std::nth_element(distances, distances + count / 2, distances + count);
    stripes[x] = distances[count / 2];
  }
  subtract(stripes);
}

void Sinogram::clean_ends() {
  for (const std::size_t x : {std::size_t{0}, columns - 1}) {
    std::vector<double> series(lines());
    for (std::size_t index = 0; index < lines(); ++index) series[index] = line(index)[x];
    for (std::size_t index = 1; index + 1 < lines(); ++index)
      line(index)[x] = static_cast<float>(median_around(series, index, 1));
  }
}

void Sinogram::move_back(std::size_t index, double distance) {
  const std::span<float> moved = line(index);
  const std::vector<float> old(moved.begin(), moved.end());
  for (std::size_t x = 0; x < columns; ++x) {
    const double place = std::clamp(static_cast<double>(x) + distance, 0.0, static_cast<double>(columns - 1));
    const std::size_t left = std::min(static_cast<std::size_t>(place), columns - 2);
    moved[x] = std::lerp(old[left], old[left + 1], static_cast<float>(place - static_cast<double>(left)));
  }
}

Sinogram Sinogram::halved() const {
  Sinogram half{columns / 2, std::vector<float>(lines() * (columns / 2))};
  std::vector<float> wide;
  for (std::size_t index = 0; index < lines(); ++index) {
    extend(line(index), wide);
    const std::span<float> to = half.line(index);
    for (std::size_t x = 0; x < half.columns; ++x)
      to[x] = (wide[2 * x + 1] + wide[2 * x + 4] + 3 * (wide[2 * x + 2] + wide[2 * x + 3])) / 8;
  }
  return half;
}

Sinogram Sinogram::edges() const {
  Sinogram result{columns, std::vector<float>(values.size())};
  std::vector<float> wide;
  for (std::size_t index = 0; index < lines(); ++index) {
    extend(line(index), wide);
    const std::span<float> to = result.line(index);
    for (std::size_t x = 0; x < columns; ++x)
      to[x] = (wide[x + 4] - wide[x] + 2 * (wide[x + 3] - wide[x + 1])) / 8;
  }
  return result;
}

}  // namespace sinoflow::methods
