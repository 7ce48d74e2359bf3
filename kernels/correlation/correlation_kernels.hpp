#pragma once

#include "kernels/correlation/centre_kernels.hpp"

namespace sinoflow::inline kernels {

/// The half spectra of two images. Each is cut into *groups* of one column bin for each lane, and a group is
/// one complex element for each row.
struct SpectrumPair {
  float* first = nullptr;
  float* second = nullptr;
  /// In elements: the rows, rounded up to two vectors.
  std::size_t group_stride = 0;
  FftPlan along_rows;
  FftPlan along_columns;
};

/// `whole + fraction` columns, the second in [0, 1).
struct ColumnShift {
  std::ptrdiff_t whole = 0;
  double fraction = 0;
};

struct RowPeak {
  float height;
  std::uint32_t column;
};

/// A strip at one edge of the second half turn, to be found in the first.
struct EdgeSearch {
  Plane first_half;
  /// In row 0 of the second half, whose rows are as long. The strip runs leftwards from here.
  const float* edge = nullptr;
  std::size_t width = 0;
  /// Of the first half in a cross-fade, at the strip's first column: 0 or 1.
  double first_share = 0;
  bool evens_rows = false;
  bool scores_cross_fade = false;
};

/// Over a window of the first half, `p`, or its cross-fade with the strip, `c`; the strip is `q`.
struct WindowSums {
  double p, q, c, pp, qq, cc, pq, pc, qc;
};

inline constexpr std::size_t windows_at_once = 16;

struct CorrelationKernels {
  // The four steps of a phase correlation. Their buffers hold an FFT and one vector of elements more.

  /// Resamples one vector of rows of each image, flips the second, and transforms them along the columns.
  void (*transform_rows)(const Plane& first, const Plane& second, ColumnShift shift, std::size_t first_row,
                         const SpectrumPair& spectra, float* buffer, float* other_buffer);
  /// Leaves the cross-power spectrum in `first`, and its inverse transform along the rows in `second`.
  void (*cross_power)(const SpectrumPair& spectra, std::size_t group, float* buffer, float* other_buffer);
  /// The largest magnitude of the correlation in each of two vectors of rows.
  void (*find_peaks)(const SpectrumPair& spectra, std::size_t first_row, float* buffer, RowPeak* peaks);
  /// One element: the sum over the rows of the cross-power spectrum times `phasors`.
  void (*sum_rows)(const SpectrumPair& spectra, std::size_t group, const Phasor* phasors, float* sum);

  /// For `windows_at_once` windows from column `first` on. `line` holds that many values more than the strip.
  void (*sum_windows)(const EdgeSearch& search, std::size_t first, double* line, WindowSums* sums);
};

}  // namespace sinoflow::inline kernels
