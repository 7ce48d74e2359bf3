// What the line methods do to each value, on the host and on the device.
#pragma once

#include "methods/lines/value_maths.hpp"

namespace sinoflow {

/// v = (x - d) / max(flat_factor * flat - d, least_span), with d = dark_factor * dark. Then, in this order:
struct Correction {
  float dark_factor = 1;
  float flat_factor = 1;
  float least_span = 0;
  bool minus_log = false;
  bool no_negatives = false;
  bool no_nans = false;
  /// A larger magnitude becomes +cutoff.
  float cutoff = float_infinity;
  float upper = float_infinity;
  float lower = -float_infinity;

  /// NaN passes each of the limits.
  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x, Floats dark, Floats flat) const {
    const Floats d = dark * dark_factor;
    const Floats span = flat * flat_factor - d;
    Floats v = (x - d) / (Lanes::all(least_span) > span ? Lanes::all(least_span) : span);
    if (minus_log) v = negative_logarithm<Lanes>(v);
    if (no_negatives) v = Floats{} > v ? Floats{} : v;
    if (no_nans) v = finite_or_zero<Lanes>(v);
    v = Lanes::absolute(v) > cutoff ? Lanes::all(cutoff) : v;
    v = Lanes::all(upper) < v ? Lanes::all(upper) : v;
    return Lanes::all(lower) > v ? Lanes::all(lower) : v;
  }
};

/// floor((clip(x, low, high) - low) * scale), and exactly `top` from `high` on. NaN and infinity count as 0.
struct Rescaling {
  double low;
  double high;
  double scale;
  double top;

  /// All but the floor. In double precision, or 32-bit results would come in steps of 256.
  template <class Doubles>
  SINOFLOW_HOST_AND_DEVICE Doubles of(Doubles x) const {
    const Doubles zeros{};
    const Doubles lows = low - zeros;
    const Doubles tops = top - zeros;
    x = (x > -x ? x : -x) < static_cast<double>(float_infinity) ? x : zeros;
    const Doubles level = ((x > lows ? x : lows) - low) * scale;
    return x >= high ? tops : (level < tops ? level : tops);
  }
};

}  // namespace sinoflow
