#pragma once

#include <string>
#include <vector>

#include "runtime/core/binning.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline runtime {

/// How a search came to its answer, for the report to draw.
struct Curve {
  struct Point {
    double x;
    double y;
  };

  std::string x_label;
  std::string y_label;
  /// By ascending x, and no more than a few thousand.
  std::vector<Point> points;
  double chosen_x = 0;

  /// Of a curve over binned columns.
  Curve on_detector(const Binning& binning) && {
    for (Point& point : points) point.x = binning.detector_column(point.x);
    chosen_x = binning.detector_column(chosen_x);
    return std::move(*this);
  }
};

/// Takes a method's warnings, side outputs and curves. Only the thread that called the method may use it.
class Reporter {
 public:
  virtual ~Reporter() = default;

  /// One line. The runtime adds the method's name.
  virtual void warn(const std::string& message) = 0;
  virtual void publish(const std::string& side_output, const Value& value) = 0;
  virtual void illustrate(const Curve& /*curve*/) {}
};

}  // namespace sinoflow::inline runtime
