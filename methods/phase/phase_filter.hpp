// Paganin, Mayo, Gureyev, Miller and Wilkins, J. Microsc. 206, 33 (2002), as TomoPy and HTTomo sample it.
#pragma once

#include <cstddef>

namespace sinoflow {

/// An axis of a projection, extended by copies of its two ends.
struct PaddedAxis {
  std::size_t size = 0;
  std::size_t before = 0;
  std::size_t length = 0;
};

/// The response 1 / (1 + strength (ky^2 + kx^2)), scaled so that its largest value is 1.
struct PhaseFilter {
  PaddedAxis rows;
  PaddedAxis columns;
  double strength = 0;
  bool takes_logarithm = true;

  /// The response at bin (v, u) is 1 / (damping(rows, v) + damping(columns, u)).
  double damping(const PaddedAxis& axis, std::size_t bin) const;
};

}  // namespace sinoflow
