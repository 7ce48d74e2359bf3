#include "methods/centre/phase_correlation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::methods {
namespace {

using Coefficient = std::complex<double>;

std::size_t column_bins(std::size_t columns) { return columns / 2 + 1; }

std::size_t bin_groups(std::size_t columns) { return divide_up(column_bins(columns), fft_lanes()); }

std::size_t padded_rows(std::size_t rows) { return round_up(rows, 2 * fft_lanes()); }

std::size_t element_floats(std::size_t elements) { return elements * 2 * fft_lanes(); }

std::size_t extended_buffer_floats(std::size_t length) {
  return fft_buffer_floats(length) + element_floats(fft_lanes());
}

float* take_buffer(Worker& worker, std::size_t length) {
  return worker.scratch.take<float>(extended_buffer_floats(length)).data();
}

std::size_t trial_count(double precision) {
  return static_cast<std::size_t>(std::ceil(1.5 * (1 / precision)));
}

std::vector<double> trials_around(double offset, double precision) {
  const double upsampling = 1 / precision;
  std::vector<double> trials(trial_count(precision));
  const std::size_t before = trials.size() / 2;
  const double first = std::nearbyint(offset * upsampling) - static_cast<double>(before);
  for (std::size_t k = 0; k < trials.size(); ++k) trials[k] = (first + static_cast<double>(k)) / upsampling;
  return trials;
}

/// What takes a bin to the place `offset` in an inverse transform.
Coefficient wave(std::size_t bin, std::size_t length, double offset) {
  const double frequency = static_cast<double>(bin) / static_cast<double>(length);
  return std::polar(1.0,
                    2 * std::numbers::pi * (bin < (length + 1) / 2 ? frequency : frequency - 1) * offset);
}

}  // namespace

Footprint PhaseCorrelation::footprint(std::size_t rows, std::size_t columns, double precision) {
  const std::size_t groups = bin_groups(columns);
  const std::size_t trials = trial_count(precision);
  return {.shared = 2 * bytes_for<float>(element_floats(groups * padded_rows(rows))) + fft_table_bytes(rows) +
                    fft_table_bytes(columns) + bytes_for<RowPeak>(padded_rows(rows)) +
                    bytes_for<Phasor>(trials * rows) + bytes_for<float>(element_floats(trials * groups)) +
                    bytes_for<double>(trials * trials),
          .per_worker =
              2 * bytes_for<float>(std::max(extended_buffer_floats(rows), extended_buffer_floats(columns)))};
}

PhaseCorrelation::PhaseCorrelation(const Plane& first, const Plane& second, double shift, Context& context)
    : context_(context), rows_(first.rows), columns_(first.columns) {
  const std::size_t floats = element_floats(bin_groups(columns_) * padded_rows(rows_));
  spectra_ = {.first = context.scratch.take<float>(floats).data(),
              .second = context.scratch.take<float>(floats).data(),
              .group_stride = padded_rows(rows_),
              .along_rows = make_fft_plan(rows_, context.scratch),
              .along_columns = make_fft_plan(columns_, context.scratch)};
  const auto& kernel = active_kernels<CorrelationKernels>();
  const ColumnShift parts{static_cast<std::ptrdiff_t>(std::floor(shift)), shift - std::floor(shift)};
  context.for_each(spectra_.group_stride / fft_lanes(), [&](std::size_t task, Worker& worker) {
    kernel.transform_rows(first, second, parts, task * fft_lanes(), spectra_, take_buffer(worker, columns_),
                          take_buffer(worker, columns_));
  });
  context.for_each(bin_groups(columns_), [&](std::size_t group, Worker& worker) {
    kernel.cross_power(spectra_, group, take_buffer(worker, rows_), take_buffer(worker, rows_));
  });
}

double PhaseCorrelation::offset(double precision) {
  const Offset whole = whole_offset();
  if (precision == 1) return whole.columns;
  return refined(trials_around(whole.rows, precision), trials_around(whole.columns, precision));
}

PhaseCorrelation::Offset PhaseCorrelation::whole_offset() {
  const std::span<RowPeak> peaks = context_.scratch.take<RowPeak>(spectra_.group_stride);
  const std::size_t together = 2 * fft_lanes();
  context_.for_each(peaks.size() / together, [&](std::size_t task, Worker& worker) {
    active_kernels<CorrelationKernels>().find_peaks(spectra_, task * together, take_buffer(worker, columns_),
                                                    &peaks[task * together]);
  });
  const auto best = std::ranges::max_element(peaks.first(rows_), {}, &RowPeak::height);
  const auto centred = [](std::size_t place, std::size_t length) {
    return static_cast<double>(place) - (place > length / 2 ? static_cast<double>(length) : 0);
  };
  return {centred(best - peaks.begin(), rows_), centred(best->column, columns_)};
}

double PhaseCorrelation::refined(const std::vector<double>& row_offsets,
                                 const std::vector<double>& column_offsets) {
  const float* const row_sums = sum_rows(row_offsets);
  const std::span<double> heights = context_.scratch.take<double>(column_offsets.size() * row_offsets.size());
  context_.for_each(column_offsets.size(), [&](std::size_t trial, Worker& worker) {
    measure(row_sums, row_offsets, column_offsets[trial],
            worker.scratch.take<Coefficient>(column_bins(columns_)), &heights[trial * row_offsets.size()]);
  });
  return column_offsets[(std::ranges::max_element(heights) - heights.begin()) / row_offsets.size()];
}

const float* PhaseCorrelation::sum_rows(const std::vector<double>& row_offsets) {
  const std::size_t trials = row_offsets.size();
  const std::size_t groups = bin_groups(columns_);
  const std::span<Phasor> phasors = context_.scratch.take<Phasor>(trials * rows_);
  const std::span<float> sums = context_.scratch.take<float>(element_floats(trials * groups));
  context_.for_each(trials, [&](std::size_t trial, Worker& /*worker*/) {
    for (std::size_t bin = 0; bin < rows_; ++bin) {
      const std::complex<float> phasor(wave(bin, rows_, row_offsets[trial]));
      phasors[trial * rows_ + bin] = {phasor.real(), phasor.imag()};
    }
  });
  context_.for_each(groups, [&](std::size_t group, Worker& /*worker*/) {
    for (std::size_t trial = 0; trial < trials; ++trial) {
      active_kernels<CorrelationKernels>().sum_rows(spectra_, group, &phasors[trial * rows_],
                                                    &sums[element_floats(trial * groups + group)]);
    }
  });
  return sums.data();
}

// The bins of the other half add the conjugates of these. The exception is the middle one of an even number
// of rows, whose frequency counts as negative in both halves.
void PhaseCorrelation::measure(const float* row_sums, const std::vector<double>& row_offsets,
                               double column_offset, std::span<Coefficient> phasors, double* heights) const {
  const std::size_t lanes = fft_lanes();
  for (std::size_t bin = 0; bin < phasors.size(); ++bin) phasors[bin] = wave(bin, columns_, column_offset);
  const auto sum = [&](const float* elements, std::size_t stride, std::size_t begin, std::size_t end) {
    Coefficient total;
    for (std::size_t bin = begin; bin < end; ++bin) {
      const float* const real = elements + 2 * lanes * (bin / lanes * stride) + bin % lanes;
      total += Coefficient(real[0], real[lanes]) * phasors[bin];
    }
    return total;
  };
  const std::size_t paired = (columns_ + 1) / 2;
  const Coefficient middle =
      rows_ % 2 == 0 ? sum(spectra_.first + element_floats(rows_ / 2), spectra_.group_stride, 1, paired)
                     : Coefficient();
  for (std::size_t trial = 0; trial < row_offsets.size(); ++trial) {
    const float* const row = row_sums + element_floats(trial * bin_groups(columns_));
    const Coefficient turn = wave(rows_ / 2, rows_, row_offsets[trial]);
    heights[trial] =
        std::abs(sum(row, 1, 0, 1) + 2 * sum(row, 1, 1, paired).real() + sum(row, 1, paired, phasors.size()) +
                 std::conj(middle) * (turn - std::conj(turn)));
  }
}

}  // namespace sinoflow::methods
