#include "kernels/correlation/correlation_kernels.hpp"

#include "kernels/correlation/shifted_line.hpp"
#include "kernels/fft/real_pairs.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

/// Each row takes a lane of `line[x].*part`. Those past the image are 0.
void load_rows(const Plane& image, std::size_t first_row, Complex* line, Floats Complex::*part) {
  for (std::size_t x = 0; x < image.columns; x += width) {
    const auto row = [&](std::size_t lane) {
      if (first_row + lane >= image.rows) return Floats{};
      const float* const from = image.values + (first_row + lane) * image.columns + x;
      return x + width <= image.columns ? load(from) : load_first(from, image.columns - x);
    };
    transpose_between(row, [&](std::size_t i) -> Floats& { return line[x + i].*part; });
  }
}

void transform_rows(const Plane& first, const Plane& second, ColumnShift shift, std::size_t first_row,
                    const SpectrumPair& spectra, float* buffer, float* other_buffer) {
  const auto columns = static_cast<ShiftedLine::Index>(first.columns);
  Complex* const line = as_complex(other_buffer);
  load_rows(first, first_row, line, &Complex::re);
  load_rows(second, first_row, line, &Complex::im);
  const ShiftedLine shifted(line, columns, shift.fraction, line);
  Complex* const data = as_complex(buffer);
  for (ShiftedLine::Index x = 0; x < columns; ++x) {
    const Complex both = shifted[x + shift.whole];
    data[x].re = both.re;
    data[columns - 1 - x].im = both.im;
  }
  const FftPlan& plan = spectra.along_columns;
  fft_to_scrambled(plan, data, FftSign::forward);
  for (std::size_t bin = 0, at = first_row; bin < half_spectrum(plan);
       bin += width, at += spectra.group_stride)
    split_pairs(plan, data, bin, as_complex(spectra.first) + at, as_complex(spectra.second) + at, 1);
}

void cross_power(const SpectrumPair& spectra, std::size_t group, float* buffer, float* other_buffer) {
  constexpr float least_power = 4 * 100 * 0x1p-23F;  // Each spectrum comes doubled.
  const FftPlan& plan = spectra.along_rows;
  Complex* const first = as_complex(spectra.first) + group * spectra.group_stride;
  Complex* const second = as_complex(spectra.second) + group * spectra.group_stride;
  Complex* const data = as_complex(buffer);
  Complex* const other = as_complex(other_buffer);
  for (std::size_t row = 0; row < plan.length; ++row) {
    data[row] = first[row];
    other[row] = second[row];
  }
  fft_to_scrambled(plan, data, FftSign::forward);
  fft_to_scrambled(plan, other, FftSign::forward);
  for (std::size_t bin = 0; bin < plan.length; ++bin) {
    const std::size_t at = plan.place[bin];
    // For raw counts, the square of the product would overflow.
    const Floats power = maximum(modulus(data[at]) * modulus(other[at]), broadcast(least_power));
    first[bin] = data[at] = data[at] * conjugate(other[at]) * (1.0F / power);
  }
  fft_from_scrambled(plan, data, FftSign::inverse);
  for (std::size_t row = 0; row < plan.length; ++row) second[row] = data[row];
}

void find_peaks_in(const Complex* data, Floats Complex::*part, std::size_t columns, RowPeak* peaks) {
  Floats heights{};
  Ints places{};
  for (std::size_t x = 0; x < columns; ++x) {
    const Floats height = magnitude(data[x].*part);
    places = height > heights ? broadcast(static_cast<std::int32_t>(x)) : places;
    heights = maximum(height, heights);
  }
  for (std::size_t lane = 0; lane < width; ++lane)
    peaks[lane] = {heights[lane], static_cast<std::uint32_t>(places[lane])};
}

void find_peaks(const SpectrumPair& spectra, std::size_t first_row, float* buffer, RowPeak* peaks) {
  const FftPlan& plan = spectra.along_columns;
  const auto spare = static_cast<std::uint32_t>(plan.length);
  Complex* const data = as_complex(buffer);
  const Complex* rows = as_complex(spectra.second) + first_row;
  for (std::size_t bin = 0; bin < half_spectrum(plan); bin += width, rows += spectra.group_stride) {
    BinPlaces bins[width];
    for (std::size_t i = 0; i < width; ++i)
      bins[i] = bin + i < half_spectrum(plan) ? places_of(plan, bin + i) : BinPlaces{spare, spare, spare};
    join_pairs(data, bins, rows, rows + width, 1);
  }
  fft_from_scrambled(plan, data, FftSign::inverse);
  find_peaks_in(data, &Complex::re, plan.length, peaks);
  find_peaks_in(data, &Complex::im, plan.length, peaks + width);
}

void sum_rows(const SpectrumPair& spectra, std::size_t group, const Phasor* phasors, float* sum) {
  const Complex* const power = as_complex(spectra.first) + group * spectra.group_stride;
  Complex total{};
  for (std::size_t row = 0; row < spectra.along_rows.length; ++row) total = total + power[row] * phasors[row];
  *as_complex(sum) = total;
}

// In double precision, since a good match differs from a correlation of 1 only in the fifth digit.
using Doubles = Vector<double>;

/// As WindowSums, with a window in each lane.
struct LaneSums {
  Doubles p, q, c, pp, qq, cc, pq, pc, qc;
};

/// What gives a row of each window the sum of magnitudes that the strip has.
Doubles evening_factors(const double* line, const float* edge, std::size_t columns) {
  double wanted = 0;
  Doubles found{};
  for (std::size_t j = 0; j < columns; ++j) {
    wanted += __builtin_fabsf(*(edge - j));
    found += maximum(load(line + j), -load(line + j));
  }
  return wanted / found;
}

void add_row(const EdgeSearch& search, const double* line, const float* edge, LaneSums& sums) {
  const Doubles factors = search.evens_rows ? evening_factors(line, edge, search.width) : broadcast(1.0);
  const double slope = (1 - 2 * search.first_share) / static_cast<double>(search.width - 1);
  for (std::size_t j = 0; j < search.width; ++j) {
    const Doubles p = load(line + j) * factors;
    const Doubles q = broadcast<double>(*(edge - j));
    sums.p += p;
    sums.q += q;
    sums.pp += p * p;
    sums.qq += q * q;
    sums.pq += p * q;
    if (!search.scores_cross_fade) continue;
    const Doubles c = q + (p - q) * (search.first_share + slope * static_cast<double>(j));
    sums.c += c;
    sums.cc += c * c;
    sums.pc += p * c;
    sums.qc += q * c;
  }
}

void sum_windows(const EdgeSearch& search, std::size_t first, double* line, WindowSums* sums) {
  constexpr std::size_t together = lanes<double>;
  const Plane& half = search.first_half;
  const std::size_t wanted = search.width + windows_at_once;
  const std::size_t present = minimum(wanted, half.columns - first);
  for (std::size_t x = present; x < wanted; ++x) line[x] = 0;
  LaneSums totals[windows_at_once / together] = {};
  for (std::size_t row = 0; row < half.rows; ++row) {
    const float* const from = half.values + row * half.columns + first;
    for (std::size_t x = 0; x < present; ++x) line[x] = from[x];
    for (std::size_t window = 0; window < windows_at_once; window += together) {
      LaneSums own = totals[window / together];  // A copy stays in registers.
      add_row(search, line + window, search.edge + row * half.columns, own);
      totals[window / together] = own;
    }
  }
  for (std::size_t window = 0; window < windows_at_once; ++window) {
    const LaneSums& of = totals[window / together];
    const std::size_t i = window % together;
    sums[window] = {of.p[i], of.q[i], of.c[i], of.pp[i], of.qq[i], of.cc[i], of.pq[i], of.pc[i], of.qc[i]};
  }
}

}  // namespace

template <>
constinit const CorrelationKernels Target::table<CorrelationKernels>{transform_rows, cross_power, find_peaks,
                                                                     sum_rows, sum_windows};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
