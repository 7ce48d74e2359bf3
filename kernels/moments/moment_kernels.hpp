// Running moments, for each position by itself and one sample after another, so that no division of the work
// can change a bit.
//
// Sums are kept relative to a reference: of the values between the least and the greatest sample so far, the
// one nearest to 0. A large mean then costs no digits of the spread, an outlier costs none of the mean, and
// the reference needs no memory of its own. Squared deviations are added as by Youngs and Cramer (1971).
#pragma once

#include <cstddef>

namespace sinoflow::inline kernels {

/// A run of positions in the accumulators of one array.
struct Tallies {
  /// NaN from the first NaN on.
  double* minimum;
  double* maximum;
  /// Of the samples less the reference.
  double* sum;
  double* squared_deviations;
};

/// Successive samples of a run of positions, a row for each.
struct SampleRows {
  static constexpr std::size_t most_rows = 16;
  /// Kernels work on whole groups of this many positions, so all memory is padded to it.
  static constexpr std::size_t group = 8;

  std::size_t rows;
  std::size_t width;
  /// The samples that came before these.
  std::size_t seen;
};

/// Where one array has those rows.
struct Samples {
  const double* values;
  /// From one row to the next.
  std::size_t stride;
};

struct MomentKernels {
  void (*add_samples)(const SampleRows& shape, Samples samples, const Tallies& totals);
  /// Adds products less the product of the references. It comes before `add_samples` of the same rows.
  void (*add_products)(const SampleRows& shape, Samples first, const Tallies& of_first, Samples second,
                       const Tallies& of_second, double* sum);

  /// Turns `sum` into the mean product. It comes before `finish_samples`.
  void (*finish_products)(std::size_t width, std::size_t count, const Tallies& of_first,
                          const Tallies& of_second, double* sum);
  /// Turns the sum into the mean, and the squared deviations into the variance.
  void (*finish_samples)(std::size_t width, std::size_t count, const Tallies& totals);
  /// Turns that mean into the mean square.
  void (*square_mean)(std::size_t width, const Tallies& finished);
};

}  // namespace sinoflow::inline kernels
