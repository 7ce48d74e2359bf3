#include "cli/look/opposite_views.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/core/buffer.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow {
namespace {

constexpr std::size_t most_opposite_pairs = 64;
constexpr std::size_t most_mirror_bins = 320;

Bytes binned_views_bytes(std::size_t pairs, std::size_t bins) { return 2 * pairs * bins * sizeof(float); }

/// Lines of one length, of which `pairs` face each other.
struct FacingLines {
  std::span<const float> values;
  std::size_t columns;
  std::span<const Turn::Pair> pairs;

  /// About the column `doubled` / 2, so that pixels fall on pixels.
  double correlation(std::size_t doubled) const {
    const std::size_t first = doubled - std::min(doubled, columns - 1);
    const std::size_t last = doubled - first;
    double sum = 0;
    double squares = 0;
    double products = 0;
    for (const Turn::Pair pair : pairs) {
      for (std::size_t x = first; x <= last; ++x) {
        const double one = values[pair.first * columns + x];
        const double other = values[pair.opposite * columns + doubled - x];
        sum += one + other;
        squares += one * one + other * other;
        products += 2 * one * other;
      }
    }
    const double of_mean = sum * sum / static_cast<double>(2 * pairs.size() * (last - first + 1));
    constexpr double rounding = 1e-9;
    return squares - of_mean > rounding * squares ? (products - of_mean) / (squares - of_mean) : 0;
  }

  std::optional<MirrorAxis> best_between(double from, double to) const {
    // A few columns at an edge can match by chance.
    constexpr double least_margin = 2;
    const double first = std::max(std::floor(2 * from), 2 * least_margin);
    const double last = std::min(std::ceil(2 * to), 2 * (static_cast<double>(columns - 1) - least_margin));
    if (last < first + 2) return std::nullopt;
    std::vector<double> curve(static_cast<std::size_t>(last - first) + 1);
    for (std::size_t i = 0; i < curve.size(); ++i)
      curve[i] = correlation(static_cast<std::size_t>(first) + i);
    const auto best = std::ranges::max_element(curve);
    if (best == curve.begin() || best + 1 == curve.end()) return std::nullopt;
    const double vertex = (best[-1] - best[1]) / (2 * (best[-1] - 2 * best[0] + best[1]));
    return MirrorAxis{(first + static_cast<double>(best - curve.begin()) + vertex) / 2, *best};
  }
};

}  // namespace

Turn::Turn(const Angles& angles) {
  using std::numbers::pi;
  const double start = *std::ranges::min_element(angles);
  const auto phase = [&](std::size_t line) { return std::fmod(angles[line] - start, 2 * pi); };
  std::vector<std::size_t> order(angles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, phase);
  span = phase(order.back());
  step = span / static_cast<double>(std::max<std::size_t>(order.size() - 1, 1));
  const auto first_from = [&](double least) { return std::ranges::lower_bound(order, least, {}, phase); };
  half.assign(order.begin(), first_from(pi - step / 2));

  const double leeway = std::clamp(3 * step, pi / 36, pi / 12);
  if (span > 2 * pi - leeway) {
    kind = Kind::full;
    // Where no view is just opposite, all miss to the same side, which cancels round the circle.
    const std::size_t count = std::min(most_opposite_pairs, order.size());
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t line = order[index * order.size() / count];
      const auto opposite = first_from(std::fmod(phase(line) + pi - step / 4, 2 * pi));
      pairs.push_back({line, opposite == order.end() ? order.front() : *opposite});
    }
  } else if (span > pi - leeway && half.size() > 1) {
    kind = Kind::half;
    const auto nearest_to = [&](double wanted) {
      return std::ranges::min(order, {}, [&](std::size_t line) { return std::abs(phase(line) - wanted); });
    };
    pairs.push_back({order.front(), nearest_to(pi)});
    miss = pi - phase(pairs.front().opposite);
    const std::size_t earlier = nearest_to(pi - miss - std::max(std::abs(miss), step));
    shorter_miss = pi - phase(earlier);
    if (std::abs(miss) > step / 10 && shorter_miss - miss > std::abs(miss) / 2)
      shorter.push_back({order.front(), earlier});
  }
}

Bytes MirrorSearch::leased_bytes(std::size_t columns) {
  return Buffer::cost(binned_views_bytes(most_opposite_pairs, columns));
}

std::size_t MirrorSearch::bin() const { return divide_up(columns_, most_mirror_bins); }

std::optional<MirrorAxis> MirrorSearch::roughly(double from, double to, MemoryBudget& budget) const {
  return search(from, to, bin(), budget);
}

std::optional<MirrorAxis> MirrorSearch::finely(double near, MemoryBudget& budget) const {
  const auto doubt = static_cast<double>(bin() + 2);
  return search(near - doubt, near + doubt, 1, budget);
}

std::optional<MirrorAxis> MirrorSearch::search(double from, double to, std::size_t stride,
                                               MemoryBudget& budget) const {
  const std::size_t bins = (columns_ - bin()) / stride + 1;
  const Buffer memory(budget, "opposite views", binned_views_bytes(pairs_.size(), bins));
  float* sum = memory.as<float>().data();
  std::vector<Turn::Pair> binned_pairs;
  for (const Turn::Pair pair : pairs_) {
    binned_pairs.push_back({2 * binned_pairs.size(), 2 * binned_pairs.size() + 1});
    for (const std::size_t line : {pair.first, pair.opposite}) {
      const float* const values = &sinogram_[line * columns_];
      for (std::size_t x = 0; x < bins; ++x)
        *sum++ = std::accumulate(values + x * stride, values + x * stride + bin(), 0.0F);
    }
  }
  const auto pitch = static_cast<double>(stride);
  const double origin = static_cast<double>(bin() - 1) / 2;
  const FacingLines lines{memory.as<float>(), bins, binned_pairs};
  std::optional<MirrorAxis> best = lines.best_between((from - origin) / pitch, (to - origin) / pitch);
  if (best) best->column = origin + best->column * pitch;
  return best;
}

}  // namespace sinoflow
