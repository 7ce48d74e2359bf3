// The maths of total variation, for the host's vectors and the device's threads alike.
//
// An iteration has two halves, each of which writes in place: one sets the flux from the estimate, and the
// other the estimate from the flux. Neither reads further than a voxel's next neighbours.
#pragma once

#include <algorithm>

#include "kernels/simd/value_maths.hpp"
#include "kernels/variation/variation.hpp"

namespace sinoflow::inline kernels {

/// Rudin, Osher and Fatemi, Physica D 60, 259 (1992).
struct RofScheme {
  /// What the flux before an axis's first voxel is, in units of its mirror image.
  static constexpr float reflection = 1;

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

  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats estimate(Floats old, Floats data, Floats divergence) const {
    return old + time_step * (weight * divergence - (old - data));
  }

  /// Of two differences, the square of the smaller, or 0 where their signs differ.
  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats squared_minmod(Floats a, Floats b) {
    return a * b > 0.0F ? minimum(a * a, b * b) : Floats{};
  }

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats direction(Floats along, Floats squares_across) {
    return along / Lanes::root(along * along + squares_across + 1e-8F);
  }
};

/// Chambolle and Pock, J. Math. Imaging Vis. 40, 120 (2011). As in HTTomo, and unlike in the paper, only the
/// extrapolated estimate is carried on.
template <bool is_isotropic>
struct PrimalDualScheme {
  static constexpr float reflection = 0;
  /// The primal step over the weight.
  static constexpr float pull = 0.1F;

  float primal_step;
  float dual_step;
  float floor;

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Axes<Floats> flux(const Axes<Floats>& ahead, const Axes<Floats>& /*behind*/,
                                             const Axes<Floats>& old) const {
    const Floats slices = old.slices + dual_step * ahead.slices;
    const Floats lines = old.lines + dual_step * ahead.lines;
    const Floats columns = old.columns + dual_step * ahead.columns;
    const Floats one = Lanes::all(1);
    if constexpr (is_isotropic) {
      const Floats square = slices * slices + lines * lines + columns * columns;
      const Floats shrink = one / Lanes::root(square > one ? square : one);
      return {slices * shrink, lines * shrink, columns * shrink};
    } else {
      return {limited(slices, one), limited(lines, one), limited(columns, one)};
    }
  }

  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats estimate(Floats old, Floats data, Floats divergence) const {
    const Floats kept = maximum(old, floor - Floats{});
    // Written as a change, so that rounding leaves a flat region as it is.
    return kept + 2 / (1 + pull) * (primal_step * divergence + pull * (data - kept));
  }

  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE static Floats limited(Floats value, Floats limit) {
    return maximum(minimum(value, limit), -limit);
  }
};

/// Calls `action` with the scheme that `variation` stands for.
template <class Action>
void with_scheme(const Variation& variation, Action action) {
  if (variation.scheme == Variation::Scheme::rof)
    return action(RofScheme{static_cast<float>(variation.weight), static_cast<float>(variation.time_step)});
  // A vanishing weight must leave the data alone, not overflow the flux.
  constexpr double longest_dual_step = 1e18;
  const double step = variation.weight / 10;
  const auto primal = static_cast<float>(step);
  const auto dual = static_cast<float>(std::min(1 / (variation.lipschitz * step), longest_dual_step));
  const float floor = variation.is_nonnegative ? 0 : -float_infinity;
  if (variation.is_isotropic) return action(PrimalDualScheme<true>{primal, dual, floor});
  action(PrimalDualScheme<false>{primal, dual, floor});
}

// The neighbours on an axis that is mirrored at its ends. On an axis of one voxel all differences are 0.
SINOFLOW_HOST_AND_DEVICE std::size_t index_behind(std::size_t index, std::size_t length) {
  return index > 0 ? index - 1 : length > 1 ? 1 : 0;
}

SINOFLOW_HOST_AND_DEVICE std::size_t index_ahead(std::size_t index, std::size_t length) {
  return index + 1 < length ? index + 1 : index_behind(index, 1);
}

// Each of the three steps below works on one line of a box, and is called with a *place* in it: one column,
// or a vector of them. A place has
//
//     get(line), put(line, values)
//     ahead(line), behind(line, reflection)    the neighbours within the line
//     Lanes                                    as in value_maths.hpp

struct ColumnPlace {
  using Lanes = OneLane;

  SINOFLOW_HOST_AND_DEVICE float get(const float* line) const { return line[column]; }
  SINOFLOW_HOST_AND_DEVICE void put(float* line, float value) const { line[column] = value; }
  SINOFLOW_HOST_AND_DEVICE float ahead(const float* line) const { return line[index_ahead(column, columns)]; }
  SINOFLOW_HOST_AND_DEVICE float behind(const float* line, float reflection) const {
    return (column == 0 ? reflection : 1) * line[index_behind(column, columns)];
  }

  std::size_t column;
  std::size_t columns;
};

struct StartStep {
  SINOFLOW_HOST_AND_DEVICE StartStep(const VariationBox& box, std::size_t slice, std::size_t line)
      : data(box.data.line(slice, line)),
        estimate(box.estimate.line(slice, line)),
        flux{box.flux.slices.line(slice, line), box.flux.lines.line(slice, line),
             box.flux.columns.line(slice, line)} {}

  template <class Place>
  SINOFLOW_HOST_AND_DEVICE void operator()(const Place& at) const {
    using Lanes = typename Place::Lanes;
    at.put(estimate, finite_or_zero<Lanes>(at.get(data)));
    at.put(flux.slices, Lanes::all(0));
    at.put(flux.lines, Lanes::all(0));
    at.put(flux.columns, Lanes::all(0));
  }

  const float* data;
  float* estimate;
  Axes<float*> flux;
};

template <class Scheme>
struct FluxStep {
  SINOFLOW_HOST_AND_DEVICE FluxStep(const VariationBox& box, std::size_t slice, std::size_t line,
                                    Scheme maths)
      : scheme(maths),
        estimate(box.estimate.line(slice, line)),
        slice_ahead(box.estimate.line(index_ahead(slice, box.data.slices), line)),
        slice_behind(box.estimate.line(index_behind(slice, box.data.slices), line)),
        line_ahead(box.estimate.line(slice, index_ahead(line, box.data.lines))),
        line_behind(box.estimate.line(slice, index_behind(line, box.data.lines))),
        flux{box.flux.slices.line(slice, line), box.flux.lines.line(slice, line),
             box.flux.columns.line(slice, line)} {}

  template <class Place>
  SINOFLOW_HOST_AND_DEVICE void operator()(const Place& at) const {
    using Values = Axes<decltype(at.get(estimate))>;
    const auto here = at.get(estimate);
    const Values result = scheme.template flux<typename Place::Lanes>(
        Values{at.get(slice_ahead) - here, at.get(line_ahead) - here, at.ahead(estimate) - here},
        Values{here - at.get(slice_behind), here - at.get(line_behind), here - at.behind(estimate, 1)},
        Values{at.get(flux.slices), at.get(flux.lines), at.get(flux.columns)});
    at.put(flux.slices, result.slices);
    at.put(flux.lines, result.lines);
    at.put(flux.columns, result.columns);
  }

  Scheme scheme;
  const float* estimate;
  const float* slice_ahead;
  const float* slice_behind;
  const float* line_ahead;
  const float* line_behind;
  Axes<float*> flux;
};

template <class Scheme>
struct EstimateStep {
  SINOFLOW_HOST_AND_DEVICE EstimateStep(const VariationBox& box, std::size_t slice, std::size_t line,
                                        Scheme maths)
      : scheme(maths),
        data(box.data.line(slice, line)),
        estimate(box.estimate.line(slice, line)),
        flux{box.flux.slices.line(slice, line), box.flux.lines.line(slice, line),
             box.flux.columns.line(slice, line)},
        slice_behind(box.flux.slices.line(index_behind(slice, box.data.slices), line)),
        line_behind(box.flux.lines.line(slice, index_behind(line, box.data.lines))),
        slice_factor(slice == 0 ? Scheme::reflection : 1),
        line_factor(line == 0 ? Scheme::reflection : 1) {}

  template <class Place>
  SINOFLOW_HOST_AND_DEVICE void operator()(const Place& at) const {
    const auto divergence = (at.get(flux.slices) - slice_factor * at.get(slice_behind)) +
                            (at.get(flux.lines) - line_factor * at.get(line_behind)) +
                            (at.get(flux.columns) - at.behind(flux.columns, Scheme::reflection));
    at.put(estimate, scheme.estimate(at.get(estimate), finite_or_zero<typename Place::Lanes>(at.get(data)),
                                     divergence));
  }

  Scheme scheme;
  const float* data;
  float* estimate;
  Axes<const float*> flux;
  const float* slice_behind;
  const float* line_behind;
  float slice_factor;
  float line_factor;
};

}  // namespace sinoflow::inline kernels
