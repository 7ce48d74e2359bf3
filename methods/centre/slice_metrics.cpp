#include "methods/centre/slice_metrics.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::methods {
namespace {

/// A line with those above and below it, which at an edge are itself.
struct LineTriple {
  LineTriple(const View<const float>& image, std::size_t y)
      : above(image.line(y - (y > 0 ? 1 : 0), 0)),
        line(image.line(y, 0)),
        below(image.line(std::min(y + 1, image.angles.end - 1), 0)) {}

  const float* above;
  const float* line;
  const float* below;
};

}  // namespace

double total_gradient(const View<const float>& image) {
  double sum = 0;
  for (std::size_t y = 0; y < image.angles.end; ++y) {
    const auto [above, line, below] = LineTriple(image, y);
    for (std::size_t x = 0; x < image.columns; ++x) {
      const float down = below[x] - line[x];
      const float across = line[std::min(x + 1, image.columns - 1)] - line[x];
      sum += std::sqrt(down * down + across * across);
    }
  }
  return sum;
}

double histogram_entropy(const View<const float>& image, std::span<std::size_t> counts) {
  float least = HUGE_VALF;
  float most = -HUGE_VALF;
  for (std::size_t y = 0; y < image.angles.end; ++y) {
    const auto [low, high] = std::ranges::minmax(std::span(image.line(y, 0), image.columns));
    least = std::min(least, low);
    most = std::max(most, high);
  }
  const double scale = static_cast<double>(counts.size()) / (static_cast<double>(most) - least);
  if (!std::isfinite(scale)) return 0;
  std::ranges::fill(counts, 0);
  for (std::size_t y = 0; y < image.angles.end; ++y) {
    for (const double value : std::span(image.line(y, 0), image.columns))
      ++counts[std::min(static_cast<std::size_t>((value - least) * scale), counts.size() - 1)];
  }
  double entropy = 0;
  for (const std::size_t count : counts) {
    const double share = static_cast<double>(count) / static_cast<double>(image.angles.end * image.columns);
    if (count > 0) entropy -= share * std::log2(share);
  }
  return entropy;
}

// With repeated edges the Laplacian adds up to 0, so its variance is its mean square.
double variance_of_laplacian(const View<const float>& image) {
  double sum = 0;
  for (std::size_t y = 0; y < image.angles.end; ++y) {
    const auto [above, line, below] = LineTriple(image, y);
    for (std::size_t x = 0; x < image.columns; ++x) {
      const double around =
          above[x] + below[x] + line[x - (x > 0 ? 1 : 0)] + line[std::min(x + 1, image.columns - 1)];
      sum += (around - 4.0 * line[x]) * (around - 4.0 * line[x]);
    }
  }
  return sum / static_cast<double>(image.angles.end * image.columns);
}

}  // namespace sinoflow::methods
