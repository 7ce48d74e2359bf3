#include "methods/centre/survey/line_match.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace sinoflow::methods {

Misfit& Misfit::operator+=(const Misfit& more) {
  squares += more.squares;
  energy += more.energy;
  pull += more.pull;
  pull_variance += more.pull_variance;
  return *this;
}

Misfit misfit_of(const LinePair& pair, double lag) {
  // Neighbouring differences are not independent, after the smoothing.
  constexpr double correlated_columns = 2;
  const auto whole = static_cast<std::ptrdiff_t>(std::floor(lag));
  const auto rest = static_cast<float>(lag - std::floor(lag));
  // Catmull and Rom's cubic.
  const float taps[]{-rest * (1 - rest) * (1 - rest) / 2, 1 + rest * rest * (1.5F * rest - 2.5F),
                     rest * (0.5F + rest * (2 - 1.5F * rest)), -rest * rest * (1 - rest) / 2};
  const std::ptrdiff_t columns = std::ssize(pair.first);
  const auto moved = [&](std::ptrdiff_t x) {
    const float* const near = &pair.second[x + whole - 1];
    return taps[0] * near[0] + taps[1] * near[1] + taps[2] * near[2] + taps[3] * near[3];
  };
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(2, 2 - whole);
  const std::ptrdiff_t end = std::min(columns - 2, columns - 3 - whole);
  Misfit misfit;
  if (first >= end) return misfit;
  float before = moved(first - 1);
  float other = moved(first);
  for (std::ptrdiff_t x = first; x < end; ++x) {
    const float after = moved(x + 1);
    const double one = pair.first[x];
    const double difference = one - other;
    const double pull = difference * (pair.first[x + 1] - pair.first[x - 1] + after - before) / 4;
    misfit += {difference * difference, one * one + static_cast<double>(other) * other, pull,
               correlated_columns * pull * pull};
    before = other;
    other = after;
  }
  return misfit;
}

Misfit misfit_of(std::span<const LinePair> pairs, double lag) {
  Misfit sum;
  for (const LinePair& pair : pairs) sum += misfit_of(pair, lag);
  return sum;
}

double stiffness_of(std::span<const LinePair> pairs, double lag) {
  return misfit_of(pairs, lag - 0.5).pull - misfit_of(pairs, lag + 0.5).pull;
}

// Noise would shorten the steps of Newton's method, but does not move the place where the pull is 0.
std::optional<double> refine_lag(std::span<const LinePair> pairs, double start) {
  constexpr int most_steps = 5;
  double lag = start;
  double pull = misfit_of(pairs, lag).pull;
  const double step = pull > 0 ? 0.5 : -0.5;
  for (int count = 0; count < most_steps; ++count) {
    const double next = misfit_of(pairs, lag + step).pull;
    if (next * step < 0) return lag + step * pull / (pull - next);
    lag += step;
    pull = next;
  }
  return std::nullopt;
}

std::vector<double> scores_of_lags(std::span<const LinePair> pairs, std::size_t most, bool favours_overlap) {
  constexpr double chance = 1.2;
  const std::size_t columns = pairs.front().first.size();
  std::vector<float> products(2 * columns - 1);
  // Up to each column, of the first lines and of the second ones.
  struct Powers {
    double squares = 0;
    double fourths = 0;
  };
  std::vector<Powers> of_first(columns + 1);
  std::vector<Powers> of_second(columns + 1);
  const auto add_powers = [](Powers& powers, double value) {
    powers = {powers.squares + value * value, powers.fourths + value * value * value * value};
  };
  for (const LinePair& pair : pairs) {
    for (std::size_t x = 0; x < columns; ++x) {
      const float one = pair.first[x];
      float* const sums = &products[columns - 1 - x];
      for (std::size_t k = 0; k < columns; ++k) sums[k] += one * pair.second[k];
      add_powers(of_first[x + 1], one);
      add_powers(of_second[x + 1], pair.second[x]);
    }
  }
  for (std::vector<Powers>* powers : {&of_first, &of_second}) {
    for (std::size_t x = 1; x <= columns; ++x) {
      (*powers)[x].squares += (*powers)[x - 1].squares;
      (*powers)[x].fourths += (*powers)[x - 1].fourths;
    }
  }
  const double total = of_first.back().squares + of_second.back().squares;
  std::vector<double> scores(2 * most + 1, -1);
  for (std::size_t index = 0; index < scores.size(); ++index) {
    const std::size_t back = most - std::min(most, index);
    const std::size_t forth = index - std::min(most, index);
    const auto in_overlap = [&](double Powers::*power) {
      return of_first[columns - forth].*power - of_first[back].*power + of_second[columns - back].*power -
             of_second[forth].*power;
    };
    const double energy = in_overlap(&Powers::squares);
    if (!(energy > 1e-6 * total)) continue;
    const double effective_columns = energy * energy / (2 * in_overlap(&Powers::fourths));
    scores[index] = 2 * products[columns - 1 + forth - back] / energy *
                        (favours_overlap ? std::sqrt(std::sqrt(energy / total)) : 1) -
                    chance / std::sqrt(effective_columns + 4);
  }
  return scores;
}

double best_lag(std::span<const LinePair> pairs, bool is_seam) {
  const std::size_t columns = pairs.front().first.size();
  const std::size_t most = columns - (is_seam ? columns / 4 : 7);
  const std::vector<double> scores = scores_of_lags(pairs, most, is_seam);
  const double start =
      static_cast<double>(std::ranges::max_element(scores) - scores.begin()) - static_cast<double>(most);
  return refine_lag(pairs, start).value_or(start);
}

}  // namespace sinoflow::methods
