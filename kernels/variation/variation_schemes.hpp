// The maths of total variation, for the host's vectors and the device's threads alike.
//
// An iteration has two halves: one sets the flux from the differences of the estimate, and the other the
// estimate from the divergence of the flux. The estimate is mirrored at the ends of each axis. On an axis of
// one voxel, all differences are 0.
#pragma once

#include <algorithm>

#include "kernels/simd/value_maths.hpp"
#include "kernels/variation/variation.hpp"

namespace sinoflow::inline kernels {

/// Rudin, Osher and Fatemi, Physica D 60, 259 (1992).
struct RofScheme {
  /// Whether the flux before an axis's first voxel is its mirror image, and not 0.
  static constexpr bool mirrors_flux = true;
  /// Whether the flux depends on that of the iteration before.
  static constexpr bool carries_flux = false;
  static constexpr bool couples_slices = true;

  float weight;
  float time_step;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Axes<Floats> flux(const Axes<Floats>& ahead, const Axes<Floats>& behind,
                                             const Axes<Floats>& /*old*/) const {
    const Floats slices = squared_minmod(ahead.slices, behind.slices);
    const Floats lines = squared_minmod(ahead.lines, behind.lines);
    const Floats columns = squared_minmod(ahead.columns, behind.columns);
    return {direction<Lanes>(ahead.slices, lines + columns), direction<Lanes>(ahead.lines, slices + columns),
            direction<Lanes>(ahead.columns, slices + lines)};
  }

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats estimate(Floats old, Floats data, Floats divergence) const {
    return Lanes::fused(Lanes::all(time_step), Lanes::fused(Lanes::all(weight), divergence, data - old), old);
  }

  /// Of two differences, the square of the smaller, or 0 where their signs differ.
  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats squared_minmod(Floats a, Floats b) {
    return a * b > 0.0F ? minimum(a * a, b * b) : Floats{};
  }

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats direction(Floats along, Floats squares_across) {
    return along * Lanes::inverse_root(Lanes::fused(along, along, squares_across + 1e-8F));
  }
};

/// The flux takes a step along the differences, and is then limited to a length of 1.
template <bool is_isotropic>
struct AscendingFlux {
  static constexpr bool mirrors_flux = false;
  static constexpr bool carries_flux = true;

  float dual_step;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Axes<Floats> flux(const Axes<Floats>& ahead, const Axes<Floats>& /*behind*/,
                                             const Axes<Floats>& old) const {
    const Floats step = Lanes::all(dual_step);
    const Floats slices = Lanes::fused(step, ahead.slices, old.slices);
    const Floats lines = Lanes::fused(step, ahead.lines, old.lines);
    const Floats columns = Lanes::fused(step, ahead.columns, old.columns);
    const Floats one = Lanes::all(1);
    if constexpr (is_isotropic) {
      const Floats square = Lanes::fused(slices, slices, Lanes::fused(lines, lines, columns * columns));
      // Positive floats are in the order of their bits, which g++ compares in one instruction.
      const Floats shrink =
          Lanes::inverse_root(Lanes::from_bits(maximum(Lanes::bits_of(square), Lanes::bits_of(one))));
      return {slices * shrink, lines * shrink, columns * shrink};
    } else {
      return {limited(slices, one), limited(lines, one), limited(columns, one)};
    }
  }

  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats limited(Floats value, Floats limit) {
    return maximum(minimum(value, limit), -limit);
  }
};

/// Chambolle and Pock, J. Math. Imaging Vis. 40, 120 (2011). As in HTTomo, and unlike in the paper, only the
/// extrapolated estimate is carried on.
template <bool is_isotropic>
struct PrimalDualScheme : AscendingFlux<is_isotropic> {
  static constexpr bool couples_slices = true;
  /// The primal step over the weight.
  static constexpr float pull = 0.1F;

  float primal_step;
  float floor;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats estimate(Floats old, Floats data, Floats divergence) const {
    const Floats kept = maximum(old, Lanes::all(floor));
    // Written as a change, so that rounding leaves a flat region as it is.
    const Floats change = Lanes::fused(Lanes::all(primal_step), divergence, pull * (data - kept));
    return Lanes::fused(Lanes::all(2 / (1 + pull)), change, kept);
  }
};

/// Chambolle, EMMCVPR 2005, 136. Its estimate follows from the flux alone, so it can go on with new data.
struct PlanarScheme : AscendingFlux<true> {
  static constexpr bool couples_slices = false;

  float weight;
  float floor;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats estimate(Floats /*old*/, Floats data, Floats divergence) const {
    return maximum(Lanes::fused(Lanes::all(weight), divergence, data), Lanes::all(floor));
  }
};

/// Calls `action` with the scheme that `variation` stands for.
template <class Action>
void with_scheme(const Variation& variation, Action action) {
  const auto weight = static_cast<float>(variation.weight);
  if (variation.scheme == Variation::Scheme::rof)
    return action(RofScheme{weight, static_cast<float>(variation.time_step)});
  // A vanishing weight must leave the data alone, not overflow the flux.
  const auto limited = [](double dual_step) { return static_cast<float>(std::min(dual_step, 1e18)); };
  const float floor = variation.is_nonnegative ? 0 : -float_infinity;
  // That scheme is stable up to a quarter.
  if (variation.scheme == Variation::Scheme::planar)
    return action(PlanarScheme{{limited(0.24 / variation.weight)}, weight, floor});
  const double step = variation.weight / 10;
  const auto primal = static_cast<float>(step);
  const float dual = limited(1 / (variation.lipschitz * step));
  if (variation.is_isotropic) return action(PrimalDualScheme<true>{{dual}, primal, floor});
  action(PrimalDualScheme<false>{{dual}, primal, floor});
}

}  // namespace sinoflow::inline kernels
