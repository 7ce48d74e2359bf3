// Guizar-Sicairos, Thurman and Fienup, Opt. Lett. 33, 156 (2008).
#pragma once

#include <complex>
#include <vector>

#include "kernels/correlation/correlation_kernels.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// Finds how far an image lies from the mirror image of another.
class PhaseCorrelation {
 public:
  /// `precision` is in pixels, and at most 1.
  static Footprint footprint(std::size_t rows, std::size_t columns, double precision);

  /// Both images are first resampled `shift` columns to the right. They have two columns or more.
  PhaseCorrelation(const Plane& first, const Plane& second, double shift, Context& context);

  /// Along the columns.
  double offset(double precision);

 private:
  struct Offset {
    double rows;
    double columns;
  };

  Offset whole_offset();
  double refined(const std::vector<double>& row_offsets, const std::vector<double>& column_offsets);
  /// For each offset, one element for each group: the cross-power spectrum, transformed back to that row.
  const float* sum_rows(const std::vector<double>& row_offsets);
  /// The correlation's magnitude at one column offset, for each row offset.
  void measure(const float* row_sums, const std::vector<double>& row_offsets, double column_offset,
               std::span<std::complex<double>> phasors, double* heights) const;

  Context& context_;
  std::size_t rows_;
  std::size_t columns_;
  SpectrumPair spectra_;
};

}  // namespace sinoflow::methods
