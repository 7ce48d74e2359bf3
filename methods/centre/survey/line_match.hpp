// How well two lines of edges lie on each other, where one is moved by a lag.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace sinoflow::methods {

/// `first[x]` is compared with `second[x + lag]`.
struct LinePair {
  std::vector<float> first;
  std::vector<float> second;
};

/// Sums over the columns that both lines have.
struct Misfit {
  /// Of the difference, and of both lines.
  double squares = 0;
  double energy = 0;
  /// The difference times the lines' slope. It falls through 0 as the lag passes the best one.
  double pull = 0;
  double pull_variance = 0;

  Misfit& operator+=(const Misfit& more);
  /// 0 for equal lines, and 1 for lines that have nothing in common.
  double share() const { return energy > 0 ? squares / energy : 1; }
};

Misfit misfit_of(const LinePair& pair, double lag);
Misfit misfit_of(std::span<const LinePair> pairs, double lag);

/// How fast the pull falls with the lag.
double stiffness_of(std::span<const LinePair> pairs, double lag);

/// The best lag within a few columns of `start`, to a fraction.
std::optional<double> refine_lag(std::span<const LinePair> pairs, double start);

/// For each whole lag from `-most` to `most`: the correlation, less what chance could give so few columns.
/// With `favours_overlap`, a lag also loses by the edges that it leaves unmatched.
std::vector<double> scores_of_lags(std::span<const LinePair> pairs, std::size_t most, bool favours_overlap);

/// Of all lags that leave enough overlap, to a fraction. A seam needs more overlap than many pairs do.
double best_lag(std::span<const LinePair> pairs, bool is_seam);

}  // namespace sinoflow::methods
