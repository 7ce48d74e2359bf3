#include "kernels/stripes/detection.hpp"

#include <algorithm>
#include <functional>

namespace sinoflow::inline kernels {
namespace {

Trend least_squares(std::span<const float> values, Range fitted) {
  const double middle = static_cast<double>(fitted.begin + fitted.end - 1) / 2;
  double mean = 0;
  for (std::size_t k = fitted.begin; k < fitted.end; ++k) mean += values[k];
  mean /= static_cast<double>(fitted.size());
  double covariance = 0;
  double variance = 0;
  for (std::size_t k = fitted.begin; k < fitted.end; ++k) {
    const double distance = static_cast<double>(k) - middle;
    covariance += distance * (values[k] - mean);
    variance += distance * distance;
  }
  const double slope = covariance / variance;
  return {mean - slope * middle, slope};
}

}  // namespace

std::vector<bool> detect_stripes(std::span<const float> scores, double snr) {
  const std::size_t count = scores.size();
  std::vector<bool> marked(count);
  if (middle_half(count).size() < 2) return marked;

  std::vector<float> descending(scores.begin(), scores.end());
  const auto numbers =
      std::partition(descending.begin(), descending.end(), [](float score) { return std::isnan(score); });
  std::sort(numbers, descending.end(), std::greater());
  const StripeTest test(least_squares(descending, middle_half(count)), descending.front(), descending.back(),
                        count, snr);
  for (std::size_t x = 0; x < count; ++x) {
    if (test.stands_out(scores[x])) {
      const Range around = Range{x, x + 1}.widened(1, count);
      for (std::size_t column = around.begin; column < around.end; ++column) marked[column] = true;
    }
  }
  return marked;
}

std::vector<Gap> gaps_of(const std::vector<bool>& marked) {
  const auto is_gap = [&](std::size_t x) { return may_be_gap(x, marked.size()) && marked[x]; };
  std::vector<Gap> gaps;
  for (std::size_t left = 0; left + 1 < marked.size();) {
    std::size_t right = left + 1;
    while (is_gap(right)) ++right;
    for (std::size_t x = left + 1; x < right; ++x) gaps.push_back(Gap::between(left, x, right));
    left = right;
  }
  return gaps;
}

}  // namespace sinoflow::inline kernels
