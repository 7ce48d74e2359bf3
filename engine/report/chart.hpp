#pragma once

#include <string>
#include <vector>

#include "engine/report/markup.hpp"
#include "runtime/method/reporter.hpp"

namespace sinoflow::engine {

/// One series against two linear axes.
struct Chart {
  struct Rule {
    double at;
    std::string label;
  };

  /// For those who cannot see it.
  std::string description;
  std::string x_label;
  std::string y_label;
  /// By ascending x. Those that are not finite are left out.
  std::vector<Curve::Point> points;
  /// The y axis then starts at 0.
  bool is_filled = false;
  /// Upright lines, and level ones. The axes reach as far as these too.
  std::vector<Rule> marks;
  std::vector<Rule> limits;
};

/// As SVG that takes the width that it gets, while its text keeps its size.
void put_chart(Markup& page, const Chart& chart);

}  // namespace sinoflow::engine
