#include "methods/recon/fourier_kernels.hpp"

#include "methods/recon/gridding.hpp"
#include "methods/recon/line_pairs.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
namespace {

constexpr std::size_t band_rows = 2 * float_lanes;

/// The first or second halves of two vectors, `depth` lanes at a time in turn.
template <std::size_t depth, std::size_t half, std::size_t... lane>
Floats zip_groups(Floats a, Floats b, std::index_sequence<lane...> /*lanes*/) {
  return __builtin_shufflevector(
      a, b,
      (lane / depth % 2 * float_lanes + half * float_lanes / 2 + lane / depth / 2 * depth + lane % depth)...);
}

/// Transposes a square whose entries are groups of `depth` lanes.
template <std::size_t depth>
[[gnu::always_inline]] inline void transpose_groups(Floats (&square)[float_lanes / depth]) {
  constexpr std::size_t side = float_lanes / depth;
  if constexpr (depth == 1) {
    transpose(square);
  } else if constexpr (side > 1) {
#pragma GCC unroll 3
    for (std::size_t round = 1; round < side; round *= 2) {
      Floats zipped[side];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < side / 2; ++i) {
        constexpr auto each_lane = std::make_index_sequence<float_lanes>();
        zipped[2 * i] = zip_groups<depth, 0>(square[i], square[i + side / 2], each_lane);
        zipped[2 * i + 1] = zip_groups<depth, 1>(square[i], square[i + side / 2], each_lane);
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < side; ++i) square[i] = zipped[i];
    }
  }
}

/// Lane `pair * depth + slice` of `data` is the transform of two neighbouring angles' lines. Parts them,
/// filters them, and writes each angle's bins in order.
template <std::size_t depth>
void store_spectra(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_angle,
                   const Complex* data) {
  constexpr std::size_t pairs = float_lanes / depth;
  constexpr std::size_t squares = 2 * cache_line / vector_bytes;
  constexpr std::size_t bins_at_once = squares * pairs / 2;
  const std::size_t angles = minimum(2 * pairs, batch.sinograms.angles.end - first_angle);
  Complex weights[2] = {};
  for (std::size_t i = 0; i < angles * depth; ++i) {
    const std::size_t lane = i / depth / 2 * depth + i % depth;
    weights[i / depth % 2].re[lane] = plan.weights[first_angle + i / depth].re;
    weights[i / depth % 2].im[lane] = plan.weights[first_angle + i / depth].im;
  }

  const std::size_t length = plan.line_fft.length;
  for (std::size_t first = 0; first < plan.bins; first += bins_at_once) {
    Floats parts[2][squares][pairs];
    for (std::size_t i = 0; i < bins_at_once; ++i) {
      const std::size_t k = minimum(first + i, plan.bins - 1);
      const Complex bin = data[plan.line_fft.place[k]];
      const Complex mirror = data[plan.line_fft.place[k == 0 ? 0 : length - k]];
      const Complex twice[2] = {{bin.re + mirror.re, bin.im - mirror.im},
                                {bin.im + mirror.im, mirror.re - bin.re}};
      for (std::size_t odd = 0; odd < 2; ++odd) {
        const Complex filtered = twice[odd] * plan.response[first + i];
        parts[odd][2 * i / pairs][2 * i % pairs] = filtered.re * weights[odd].re;
        parts[odd][(2 * i + 1) / pairs][(2 * i + 1) % pairs] = filtered.im * weights[odd].im;
      }
    }
    for (auto& of_parity : parts) {
      for (auto& square : of_parity) transpose_groups<depth>(square);
    }
    for (std::size_t i = 0; i < angles; ++i) {
      float* const to = batch.spectra + ((first_angle + i) * plan.bin_stride + first) * 2 * depth;
      for (std::size_t n = 0; n < squares; ++n) stream(to + n * float_lanes, parts[i % 2][n][i / 2]);
    }
  }
  end_streaming();
}

void transform_lines(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_angle,
                     float* buffer) {
  const View<const float>& sinograms = batch.sinograms;
  Complex* const data = as_complex(buffer);
  for (std::size_t odd = 0; odd < 2; ++odd) {
    const float* lines[float_lanes] = {};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      const std::size_t angle = first_angle + lane / batch.depth * 2 + odd;
      const std::size_t row = sinograms.rows.begin + lane % batch.depth;
      if (angle < sinograms.angles.end && row < sinograms.rows.end) lines[lane] = sinograms.line(angle, row);
    }
    load_lines(lines, sinograms.columns, plan.padding, data, odd == 0 ? &Complex::re : &Complex::im);
  }
  fft_to_scrambled(plan.line_fft, data, FftSign::forward);
  switch (batch.depth) {
    case 1: return store_spectra<1>(plan, batch, first_angle, data);
    case 2: return store_spectra<2>(plan, batch, first_angle, data);
    default: return store_spectra<FourierPlan::most_slices>(plan, batch, first_angle, data);
  }
}

/// Where a band's values for one grid row lie: a complex vector for each of its halves.
float* band_at(const FourierPlan& plan, const FourierBatch& batch, std::size_t slice, std::size_t band,
               std::size_t grid_row) {
  const std::size_t bands = divide_up(plan.geometry.rows, band_rows);
  return batch.half_transformed + ((slice * bands + band) * plan.grid_rows + grid_row) * 2 * band_rows;
}

void transform_strip(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_row,
                     float* buffer) {
  Complex* const data = fill_strip(plan, batch, first_row, as_complex(buffer));
  fft_to_scrambled(plan.down.fft, data, FftSign::inverse);

  const std::size_t grid_rows = minimum(float_lanes / batch.depth, plan.grid_rows - first_row);
  for (std::size_t band = 0; band * band_rows < plan.geometry.rows; ++band) {
    Floats squares[4][float_lanes];
    for (std::size_t i = 0; i < band_rows; ++i) {
      const std::size_t row = band * band_rows + i;
      const Complex value = data[plan.down.source[row]] * plan.down.gain[row];
      squares[i / float_lanes * 2][i % float_lanes] = value.re;
      squares[i / float_lanes * 2 + 1][i % float_lanes] = value.im;
    }
    for (auto& square : squares) transpose(square);
    for (std::size_t slice = 0; slice < batch.slices.rows.size(); ++slice) {
      float* to = band_at(plan, batch, slice, band, first_row);
      for (std::size_t i = 0; i < grid_rows; ++i) {
        for (const auto& square : squares) {
          stream(to, square[i * batch.depth + slice]);
          to += float_lanes;
        }
      }
    }
  }
  end_streaming();
}

/// Completes the half grid by its conjugate, with the band's upper half as the real signal and its lower half
/// as the imaginary one.
void mirror_band(const FourierPlan& plan, const Complex* halves, Complex* data) {
  const std::size_t length = plan.across.fft.length;
  const std::size_t overhang = plan.window.taps / 2 - 1;
  const auto pair_at = [&](std::size_t grid_row, Complex& direct, Complex& mirrored) {
    const Complex upper = halves[2 * grid_row];
    const Complex lower = halves[2 * grid_row + 1];
    direct = {upper.re - lower.im, upper.im + lower.re};
    mirrored = {upper.re + lower.im, lower.re - upper.im};
  };
  const auto fold_in = [&](std::size_t grid_row) {
    Complex direct;
    Complex mirrored;
    pair_at(grid_row, direct, mirrored);
    const std::size_t k = (grid_row + length - overhang) % length;
    data[k] = data[k] + direct;
    data[(length - k) % length] = data[(length - k) % length] + mirrored;
  };

  data[0] = data[length / 2] = Complex{};
  for (std::size_t k = 1; k < length / 2; ++k) pair_at(overhang + k, data[k], data[length - k]);
  for (std::size_t row = 0; row <= overhang; ++row) fold_in(row);
  for (std::size_t row = overhang + length / 2; row < plan.grid_rows; ++row) fold_in(row);
}

void transform_band(const FourierPlan& plan, const FourierBatch& batch, std::size_t slice, std::size_t band,
                    float* buffer) {
  Complex* const data = as_complex(buffer);
  mirror_band(plan, as_complex(band_at(plan, batch, slice, band, 0)), data);
  fft_to_scrambled(plan.across.fft, data, FftSign::inverse);

  const std::uint32_t* const source = plan.across.source;
  const float* const gain = plan.across.gain;
  for (std::size_t half = 0; half < 2; ++half) {
    float* lines[float_lanes] = {};
    Ints kept_from{};
    Ints kept_until{};
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      const std::size_t row = band * band_rows + half * float_lanes + lane;
      if (row < plan.geometry.rows) lines[lane] = batch.slices.line(row, batch.slices.rows.begin + slice);
      const Range kept = plan.geometry.kept_columns(row);
      kept_from[lane] = static_cast<std::int32_t>(kept.begin);
      kept_until[lane] = static_cast<std::int32_t>(kept.end);
    }
    Floats Complex::*const part = half == 0 ? &Complex::re : &Complex::im;
    store_lines(lines, plan.geometry.columns, [=](std::size_t x) {
      const auto column = static_cast<std::int32_t>(x);
      return ((kept_from <= column) & (column < kept_until)) ? data[source[x]].*part * gain[x] : Floats{};
    });
  }
  end_streaming();
}

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const FourierKernels& kernels_for<FourierKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr FourierKernels table{transform_lines, transform_strip, transform_band};
  return table;
}

}  // namespace sinoflow
