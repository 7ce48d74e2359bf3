// Titarenko, Withers and Yagola, Appl. Math. Lett. 23, 1489 (2010).
#pragma once

#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

/// The mean line is smoothed round a circle, by weights that fall by `decay` with each column.
struct TitarenkoSpec {
  Shape shape;
  double beta;

  constexpr double decay() const { return (1 - beta) / (1 + beta); }
  /// An odd line has its last value twice.
  constexpr std::size_t circle() const { return shape.columns + shape.columns % 2; }
  /// The column at a place that is less than twice round the circle.
  constexpr std::size_t column_at(std::size_t place) const {
    const std::size_t within = place < circle() ? place : place - circle();
    return within < shape.columns ? within : shape.columns - 1;
  }
};

}  // namespace sinoflow::methods
