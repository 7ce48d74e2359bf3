// The search of Vo, Drakopoulos, Atwood and Reinhard, Opt. Express 22, 19078 (2014).
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/method/reporter.hpp"

namespace sinoflow::methods {

/// Along one axis of a sinogram: a Gaussian blur, and then the means of whole bins.
struct Smoothing {
  double sigma = 1;
  std::size_t bin = 1;
};

/// The smoothing and binning at which a sinogram is scored.
struct Scale {
  Smoothing angles;
  Smoothing columns;
};

/// Tells how badly half a turn joins its own mirror image about an axis.
class AxisScorer {
 public:
  virtual ~AxisScorer() = default;

  virtual void set_scale(const Scale& scale) = 0;
  /// The axes are in the binned columns of the last scale, and not negative. The lowest score is the best.
  virtual std::vector<double> scores(std::span<const double> axes) = 0;
};

/// Axes from `first` to `last`, or to the first step past it.
struct Candidates {
  double first = 0;
  double last = 0;
  double step = 1;

  std::vector<double> all() const;
};

struct SearchOutcome {
  double axis = 0;
  std::optional<std::string> warning;
  /// The logarithm of the score against the column: across the whole width, and in the fine search.
  std::vector<Curve::Point> overview;
  std::vector<Curve::Point> close_up;
};

struct VoSearch {
  std::size_t angles = 0;
  std::size_t columns = 0;
  std::size_t angle_bin = 1;
  std::size_t column_bin = 1;
  /// In binned columns.
  Candidates coarse;
  /// The column that binned column 0 stands for.
  double coarse_origin = 0;
  double fine_radius = 0;
  double fine_step = 1;

  Scale coarse_scale() const { return {{3, angle_bin}, {1, column_bin}}; }
  /// Small enough to score the whole width at.
  Scale overview_scale() const;
  static Scale fine_scale() { return {{2, 1}, {2, 1}}; }

  SearchOutcome run(AxisScorer& scorer) const;
};

}  // namespace sinoflow::methods
