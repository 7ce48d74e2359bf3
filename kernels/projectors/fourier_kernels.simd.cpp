#include "kernels/projectors/fourier_kernels.hpp"

#include "kernels/projectors/fourier_lanes.hpp"
#include "kernels/projectors/gridding.hpp"
#include "kernels/projectors/line_pairs.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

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
  weights_by_lane(plan, depth, first_angle, angles, weights);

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
      for (auto& square : of_parity) transpose<depth>(square);
    }
    for (std::size_t i = 0; i < angles; ++i) {
      float* const to =
          batch.spectra + (plan.angle_offset(first_angle + i) + FourierPlan::bin_offset(first)) * 2 * depth;
      for (std::size_t n = 0; n < squares; ++n) stream(to + n * float_lanes, parts[i % 2][n][i / 2]);
    }
  }
  end_streaming();
}

/// The lines of the task after this one.
Upcoming lines_after(const FourierBatch& batch, std::size_t first_angle) {
  const View<const float>& sinograms = batch.sinograms;
  const std::size_t angles = 2 * float_lanes / batch.depth;
  if (!batch.looks_ahead || first_angle + 2 * angles > sinograms.angles.end) return {};
  return {{{sinograms.line(first_angle + angles, sinograms.rows.begin), sinograms.rows.size(),
            angles * sinograms.columns * sizeof(float), sinograms.row_stride * sizeof(float)}}};
}

void transform_lines(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_angle,
                     float* buffer) {
  const View<const float>& sinograms = batch.sinograms;
  Complex* const data = as_complex(buffer);
  for (std::size_t odd = 0; odd < 2; ++odd) {
    const float* lines[float_lanes] = {};
    lines_by_lane(sinograms, batch.depth, first_angle + odd, lines);
    for (std::size_t lane = 0; lane < float_lanes; ++lane) {
      if (lines[lane] != nullptr && plan.weights[first_angle + odd + lane / batch.depth * 2].re == 0)
        lines[lane] = nullptr;
    }
    load_lines(lines, sinograms.columns, plan.padding, data, odd == 0 ? &Complex::re : &Complex::im);
  }
  fft_to_scrambled(plan.line_fft, data, FftSign::forward, lines_after(batch, first_angle));
  with_fourier_depth(batch.depth, [&](auto depth) { store_spectra<depth>(plan, batch, first_angle, data); });
}

void transform_strip(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_row,
                     float* buffer) {
  Complex* const data = fill_strip(plan, batch, first_row, as_complex(buffer));
  fft_to_scrambled(plan.down.fft, data, FftSign::inverse);

  const std::size_t grid_rows = minimum(float_lanes / batch.depth, plan.grid_rows - first_row);
  for (std::size_t band = 0; band * Band::rows < plan.geometry.rows; ++band) {
    Floats squares[4][float_lanes];
    for (std::size_t i = 0; i < Band::rows; ++i) {
      const GridVoxel& row = plan.down.voxels[band * Band::rows + i];
      const Complex value = data[row.source] * row.gain;
      squares[i / float_lanes * 2][i % float_lanes] = value.re;
      squares[i / float_lanes * 2 + 1][i % float_lanes] = value.im;
    }
    for (auto& square : squares) transpose(square);
    for (std::size_t slice = 0; slice < batch.slices.rows.size(); ++slice) {
      const Band tiles(plan, batch, slice, band);
      for (std::size_t i = 0; i < grid_rows; ++i) {
        auto* to = reinterpret_cast<float*>(tiles.at(first_row + i));
        for (const auto& square : squares) {
          stream(to, square[i * batch.depth + slice]);
          to += float_lanes;
        }
      }
    }
  }
  end_streaming();
}

/// Completes the half grid by its conjugate, with the band's first half as the real signal and its second
/// half as the imaginary one.
void mirror_band(const FourierPlan& plan, Band band, Complex* data) {
  const std::size_t length = plan.across.fft.length;
  const std::size_t overhang = plan.window.taps / 2 - 1;
  const auto pair_at = [&](std::size_t grid_row, Complex& direct, Complex& mirrored) {
    const Complex upper = band.at(grid_row)[0];
    const Complex lower = band.at(grid_row)[1];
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

/// The input of the task after this one.
Upcoming band_after(const FourierPlan& plan, const FourierBatch& batch, std::size_t slice, std::size_t band) {
  if (!batch.looks_ahead || (band + 1) * Band::rows >= plan.geometry.rows) return {};
  return Band(plan, batch, slice, band + 1).pieces();
}

void transform_band(const FourierPlan& plan, const FourierBatch& batch, std::size_t slice, std::size_t band,
                    float* buffer) {
  Complex* const data = as_complex(buffer);
  mirror_band(plan, Band(plan, batch, slice, band), data);
  fft_to_scrambled(plan.across.fft, data, FftSign::inverse, band_after(plan, batch, slice, band));

  float* lines[2][float_lanes] = {};
  Ints kept_from[2] = {};
  Ints kept_until[2] = {};
  for (std::size_t i = 0; i < Band::rows && band * Band::rows + i < plan.geometry.rows; ++i) {
    const std::size_t row = plan.down.voxels[band * Band::rows + i].index;
    lines[i / float_lanes][i % float_lanes] = batch.slices.line(row, batch.slices.rows.begin + slice);
    const Range kept = plan.geometry.kept_columns(row);
    kept_from[i / float_lanes][i % float_lanes] = static_cast<std::int32_t>(kept.begin);
    kept_until[i / float_lanes][i % float_lanes] = static_cast<std::int32_t>(kept.end);
  }
  store_line_pairs(lines, plan.geometry.columns, [=, columns = plan.across.voxels](std::size_t x) {
    const Complex value = data[columns[x].source] * columns[x].gain;
    const auto column = static_cast<std::int32_t>(x);
    const auto is_kept = [&](std::size_t half) {
      return (kept_from[half] <= column) & (column < kept_until[half]);
    };
    return Complex{is_kept(0) ? value.re : Floats{}, is_kept(1) ? value.im : Floats{}};
  });
  end_streaming();
}

}  // namespace

template <>
constinit const FourierKernels Target::table<FourierKernels>{transform_lines, transform_strip,
                                                             transform_band};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
