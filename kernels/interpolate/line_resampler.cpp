#include "kernels/interpolate/line_resampler.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::inline kernels {
namespace {

std::size_t degree_of(Interpolant interpolant) {
  switch (interpolant) {
    case Interpolant::nearest: return 0;
    case Interpolant::linear: return 1;
    case Interpolant::quintic: return 5;
    default: return 3;
  }
}

bool has_not_a_knot_ends(Interpolant interpolant) {
  return interpolant == Interpolant::cubic || interpolant == Interpolant::quintic;
}

}  // namespace

std::size_t least_samples(Interpolant interpolant) {
  return has_not_a_knot_ends(interpolant) ? degree_of(interpolant) + 1 : 1;
}

LineResampler::LineResampler(Interpolant interpolant, std::size_t input_length, std::size_t output_length)
    : interpolant_(input_length == 1 ? Interpolant::nearest : interpolant),
      input_length_(input_length),
      output_length_(output_length) {
  if (has_not_a_knot_ends(interpolant_)) ends_.emplace(degree_of(interpolant_), input_length);
}

std::size_t LineResampler::degree() const { return degree_of(interpolant_); }

std::size_t LineResampler::coefficient_count() const {
  if (interpolant_ == Interpolant::pchip) return 2 * input_length_;
  return ends_ ? input_length_ + degree_of(interpolant_) - 1 : 0;
}

Stencil LineResampler::stencil_at(double place) const {
  if (interpolant_ == Interpolant::nearest) {
    return {static_cast<std::size_t>(std::max(0.0, std::ceil(place - 0.5))), {1}};
  }
  Stencil stencil{.first = std::min(static_cast<std::size_t>(place), input_length_ - 2)};
  const auto t = static_cast<float>(place - static_cast<double>(stencil.first));
  switch (interpolant_) {
    case Interpolant::linear: spline_weights<1>(t, stencil.weights); return stencil;
    case Interpolant::cubic: spline_weights<3>(t, stencil.weights); return stencil;
    case Interpolant::quintic: spline_weights<5>(t, stencil.weights); return stencil;
    default: {
      // Hermite's cubics, for the value and the slope at each end of the interval.
      const float rest = 1 - t;
      return {2 * stencil.first,
              {rest * rest * (1 + 2 * t), t * rest * rest, t * t * (1 + 2 * rest), -t * t * rest}};
    }
  }
}

void LineResampler::start(Arena& tables) { stencils_ = tabulate(tables.take<Stencil>(output_length_)); }

std::span<const Stencil> LineResampler::tabulate(std::span<Stencil> stencils) const {
  const auto n = static_cast<double>(input_length_);
  const auto m = static_cast<double>(output_length_);
  std::size_t count = 0;
  for (; count < output_length_; ++count) {
    // With one rounding, so that a tie stays a tie.
    const double place = static_cast<double>(count) * n * (m - 1) / (m * m);
    if (place > n - 1) break;
    stencils[count] = stencil_at(place);
  }
  return stencils.first(count);
}

void LineResampler::operator()(const PackedValues* input, PackedValues* output, Arena& scratch) const {
  const GeometryKernels& kernel = active_kernels<GeometryKernels>();

  const std::span<PackedValues> coefficients = scratch.take<PackedValues>(coefficient_count());
  if (interpolant_ == Interpolant::pchip) kernel.monotone_slopes(input, input_length_, coefficients.data());
  if (ends_) {
    kernel.splines[degree()].coefficients(input, input_length_, Extension::edge, degree() / 2,
                                          coefficients.data());
    for (std::size_t line = 0; line < pack_lines; ++line)
      ends_->impose(reinterpret_cast<float*>(coefficients.data()) + line, pack_lines);
  }
  kernel.splines[degree()].apply(stencils_.data(), stencils_.size(),
                                 coefficients.empty() ? input : coefficients.data(), output);
  std::fill(output + stencils_.size(), output + output_length_, PackedValues{});
}

}  // namespace sinoflow::inline kernels
