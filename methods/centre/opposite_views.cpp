#include "methods/centre/opposite_views.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/centre/dips.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::methods {
namespace {

constexpr std::size_t most_mirror_bins = 320;

struct Similarity {
  double of_all;
  /// Without each column's mean. A stripe is its own mirror image, but it stands still.
  double of_motion;
};

/// Each view is followed by its opposite.
struct FacingLines {
  std::span<const float> values;
  std::size_t columns;

  /// The correlations about the column `doubled` / 2, so that pixels fall on pixels.
  Similarity similarity(std::size_t doubled) const {
    const std::size_t first = doubled - std::min(doubled, columns - 1);
    const std::size_t last = doubled - first;
    const std::size_t pairs = values.size() / (2 * columns);
    const auto count = static_cast<double>(pairs);
    double sum = 0;
    double squares = 0;
    double products = 0;
    double still_squares = 0;
    double still_products = 0;
    for (std::size_t x = first; x <= last; ++x) {
      double ones = 0;
      double others = 0;
      for (std::size_t pair = 0; pair < pairs; ++pair) {
        const double one = values[2 * pair * columns + x];
        const double other = values[(2 * pair + 1) * columns + doubled - x];
        ones += one;
        others += other;
        squares += one * one + other * other;
        products += 2 * one * other;
      }
      sum += ones + others;
      still_squares += (ones * ones + others * others) / count;
      still_products += 2 * ones * others / count;
    }
    const auto without = [&](double of_products, double of_squares) {
      constexpr double rounding = 1e-9;
      const double spread = squares - of_squares;
      return spread > rounding * squares ? (products - of_products) / spread : 0;
    };
    const double of_mean = sum * sum / (2 * count * static_cast<double>(last - first + 1));
    return {without(of_mean, of_mean), without(still_products, still_squares)};
  }

  MirrorMatch best_between(double from, double to) const {
    // A few columns at an edge can match by chance.
    constexpr double least_margin = 2;
    const double first = std::max(std::floor(2 * from), 2 * least_margin);
    const double last = std::min(std::ceil(2 * to), 2 * (static_cast<double>(columns - 1) - least_margin));
    MirrorMatch match;
    if (last < first + 2) return match;
    std::vector<double> scores;
    for (auto doubled = static_cast<std::size_t>(first); doubled <= static_cast<std::size_t>(last);
         ++doubled) {
      const Similarity found = similarity(doubled);
      match.curve.push_back({static_cast<double>(doubled) / 2, found.of_all});
      scores.push_back(found.of_all + found.of_motion);
    }
    const auto best = std::ranges::max_element(scores);
    if (best == scores.begin() || best + 1 == scores.end()) return match;
    const Curve::Point peak = match.curve[best - scores.begin()];
    match.column = peak.x + vertex_of_parabola(best[-1], best[0], best[1]) / 2;
    match.correlation = peak.y;
    return match;
  }
};

}  // namespace

std::size_t MirrorSearch::bin() const { return divide_up(columns_, most_mirror_bins); }

MirrorMatch MirrorSearch::between(double from, double to, std::span<const Turn::Pair> pairs) const {
  MirrorMatch match = search(from, to, pairs, bin());
  const auto uncertainty = static_cast<double>(bin() + 2);
  match.column = match.column && match.is_good()
                     ? search(*match.column - uncertainty, *match.column + uncertainty, pairs, 1).column
                     : std::nullopt;
  return match;
}

MirrorMatch MirrorSearch::search(double from, double to, std::span<const Turn::Pair> pairs,
                                 std::size_t stride) const {
  const std::size_t bins = (columns_ - bin()) / stride + 1;
  const std::span<float> binned = scratch_.first(2 * pairs.size() * bins);
  float* sum = binned.data();
  for (const Turn::Pair pair : pairs) {
    for (const std::size_t line : {pair.first, pair.opposite}) {
      const float* const values = &sinogram_[line * columns_];
      for (std::size_t x = 0; x < bins; ++x)
        *sum++ = std::accumulate(values + x * stride, values + x * stride + bin(), 0.0F);
    }
  }
  const auto pitch = static_cast<double>(stride);
  const double origin = static_cast<double>(bin() - 1) / 2;
  MirrorMatch match = FacingLines{binned, bins}.best_between((from - origin) / pitch, (to - origin) / pitch);
  if (match.column) match.column = origin + *match.column * pitch;
  for (Curve::Point& point : match.curve) point.x = origin + point.x * pitch;
  return match;
}

}  // namespace sinoflow::methods
