#pragma once

#include <optional>

#include "kernels/interpolate/geometry_kernels.hpp"
#include "kernels/interpolate/not_a_knot.hpp"
#include "runtime/core/arena.hpp"

namespace sinoflow::inline kernels {

enum class Interpolant : std::uint8_t { nearest, linear, cubic, quintic, pchip };

/// The fewest samples that determine one.
std::size_t least_samples(Interpolant interpolant);

/// Takes lines from n to m values, on HTTomo's grid: output k is read at k n (m - 1) / m^2, and is 0 if that
/// is past the last sample.
class LineResampler {
 public:
  LineResampler() = default;
  LineResampler(Interpolant interpolant, std::size_t input_length, std::size_t output_length);

  Bytes table_bytes() const { return bytes_for<Stencil>(output_length_); }
  Bytes scratch_bytes() const { return bytes_for<PackedValues>(coefficient_count()); }

  void start(Arena& tables);
  void operator()(const PackedValues* input, PackedValues* output, Arena& scratch) const;

  std::size_t input_length() const { return input_length_; }
  std::size_t output_length() const { return output_length_; }
  /// A stencil has one more weight.
  std::size_t degree() const;
  /// With `ends`, those of a spline; else a value and a slope for each sample; or none, if stencils read the
  /// samples.
  std::size_t coefficient_count() const;
  const std::optional<NotAKnot>& ends() const { return ends_; }
  /// Fills as many of `stencils` as there are outputs within the line.
  std::span<const Stencil> tabulate(std::span<Stencil> stencils) const;

 private:
  Stencil stencil_at(double place) const;

  Interpolant interpolant_ = Interpolant::nearest;
  std::size_t input_length_ = 0;
  std::size_t output_length_ = 0;
  /// For the two splines that have coefficients other than their samples.
  std::optional<NotAKnot> ends_;
  /// For the outputs that lie within the line.
  std::span<const Stencil> stencils_;
};

/// For a device.
struct ResamplingSpec {
  LineResampler along_rows;
  LineResampler along_columns;
};

}  // namespace sinoflow::inline kernels
