#include "kernels/projectors/angle_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sinoflow::inline kernels {
namespace {

/// A gap is a wedge if it is this many times the mean of the gaps on either side. Of random gaps, 0.15% are.
constexpr double wedge_ratio = 8;
constexpr std::size_t gaps_on_either_side = 8;

struct PlacedAngle {
  double place;
  std::size_t index;
};

/// Ascending, from the end of the widest gap on, so that no coinciding angles are parted.
std::vector<PlacedAngle> round_the_circle(const Angles& angles, double period) {
  std::vector<PlacedAngle> sorted(angles.size());
  for (std::size_t index = 0; index < sorted.size(); ++index)
    sorted[index] = {wrap_angle(angles[index], period), index};
  std::ranges::stable_sort(sorted, {}, &PlacedAngle::place);
  std::size_t start = 0;
  double widest = sorted.front().place + period - sorted.back().place;
  for (std::size_t n = 1; n < sorted.size(); ++n) {
    const double gap = sorted[n].place - sorted[n - 1].place;
    if (gap <= widest) continue;
    widest = gap;
    start = n;
  }
  for (std::size_t n = 0; n < start; ++n) sorted[n].place += period;
  std::ranges::rotate(sorted, sorted.begin() + static_cast<std::ptrdiff_t>(start));
  return sorted;
}

/// A run of the sorted angles that coincide.
struct Cluster {
  std::size_t first;
  std::size_t count;
  double middle;
};

std::vector<Cluster> clusters_of(const std::vector<PlacedAngle>& sorted, double resolution) {
  std::vector<Cluster> clusters;
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].place - sorted[first].place < resolution) ++end;
    clusters.push_back({first, end - first, (sorted[first].place + sorted[end - 1].place) / 2});
  }
  return clusters;
}

/// Or the gap itself, where there are too few to tell.
double mean_around(const std::vector<double>& gaps, std::size_t index) {
  const std::size_t count = gaps.size();
  const std::size_t reach = std::min(gaps_on_either_side, (count - 1) / 2);
  double sum = 0;
  for (std::size_t n = 1; n <= reach; ++n)
    sum += gaps[(index + n) % count] + gaps[(index + count - n) % count];
  return reach == 0 ? gaps[index] : sum / static_cast<double>(2 * reach);
}

}  // namespace

AngleCoverage cover_circle(const Angles& angles, double period, double resolution) {
  const std::vector<PlacedAngle> sorted = round_the_circle(angles, period);
  const std::vector<Cluster> clusters = clusters_of(sorted, resolution);
  const std::size_t count = clusters.size();
  std::vector<double> gaps(count);
  for (std::size_t n = 0; n < count; ++n)
    gaps[n] = (n + 1 < count ? clusters[n + 1].middle : clusters[0].middle + period) - clusters[n].middle;

  AngleCoverage coverage{.weights = std::vector<float>(angles.size()),
                         .widest_gap = std::ranges::max(gaps),
                         .mean_gap = period / static_cast<double>(count)};
  std::vector<double> covered = gaps;
  for (std::size_t n = 0; n < count; ++n) {
    const double usual = mean_around(gaps, n);
    if (gaps[n] <= wedge_ratio * usual) continue;
    covered[n] = usual;
    coverage.missing_wedge = std::max(coverage.missing_wedge, gaps[n]);
  }

  const double scale =
      static_cast<double>(angles.size()) / std::accumulate(covered.begin(), covered.end(), 0.0);
  for (std::size_t n = 0; n < count; ++n) {
    const Cluster& cluster = clusters[n];
    const double width = (covered[(n + count - 1) % count] + covered[n]) / 2;
    for (std::size_t member = cluster.first; member < cluster.first + cluster.count; ++member)
      coverage.weights[sorted[member].index] =
          static_cast<float>(scale * width / static_cast<double>(cluster.count));
  }
  return coverage;
}

}  // namespace sinoflow::inline kernels
