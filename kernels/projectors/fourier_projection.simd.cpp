// Forward projection, as the transpose of each step in fourier_kernels.simd.cpp. Where that spreads a sample
// over cells, this gathers it from them, all at once, so the bits do not depend on the batch.
#include "kernels/projectors/fourier_lanes.hpp"
#include "kernels/projectors/line_pairs.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t taps = GriddingWindow::narrow;

void clear(Complex* data, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) data[i] = Complex{};
}

void load_band(const FourierPlan& plan, const View<const float>& slices, std::size_t slice, std::size_t band,
               Complex* data) {
  const std::size_t columns = plan.geometry.columns;
  const GridVoxel* const voxels = plan.across.voxels;
  for (std::size_t half = 0; half < 2; ++half) {
    const float* lines[float_lanes];
    // The rows that fill up the last band have no gain.
    for (std::size_t i = 0; i < float_lanes; ++i) {
      lines[i] = slices.line(plan.down.voxels[band * Band::rows + half * float_lanes + i].index,
                             slices.rows.begin + slice);
    }
    for (std::size_t x = 0; x < columns; x += float_lanes) {
      const std::size_t count = minimum(float_lanes, columns - x);
      Floats square[float_lanes];
      for (std::size_t i = 0; i < float_lanes; ++i)
        square[i] = count == float_lanes ? load(lines[i] + x) : load_first(lines[i] + x, count);
      transpose(square);
      for (std::size_t i = 0; i < count; ++i) {
        Complex& element = data[voxels[x + i].source];
        (half == 0 ? element.re : element.im) = square[i] * voxels[x + i].gain;
      }
    }
  }
}

void transform_band(const FourierPlan& plan, const FourierProjection& batch, std::size_t slice,
                    std::size_t band, float* buffer) {
  Complex* const data = as_complex(buffer);
  const std::size_t length = plan.across.fft.length;
  clear(data, length);
  load_band(plan, batch.slices, slice, band, data);
  fft_from_scrambled(plan.across.fft, data, FftSign::forward);

  const Band tiles(plan, batch, slice, band);
  std::size_t k = length - (taps / 2 - 1);
  for (std::size_t row = 0; row < plan.grid_rows; ++row, k = k + 1 == length ? 0 : k + 1) {
    const Complex direct = data[k];
    const Complex mirrored = data[k == 0 ? 0 : length - k];
    auto* const to = reinterpret_cast<float*>(tiles.at(row));
    stream(to, direct.re + mirrored.re);
    stream(to + float_lanes, direct.im - mirrored.im);
    stream(to + 2 * float_lanes, direct.im + mirrored.im);
    stream(to + 3 * float_lanes, mirrored.re - direct.re);
  }
  end_streaming();
}

/// Lane `row * depth + slice` of element n becomes the cell of frequency n. The first cells follow the last
/// again, so that those of a sample are neighbours.
void transform_strip(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_row,
                     Complex* data) {
  const std::size_t length = plan.down.fft.length;
  const std::size_t grid_rows = minimum(float_lanes / batch.depth, plan.grid_rows - first_row);
  const std::size_t bands = divide_up(plan.geometry.rows, Band::rows);
  clear(data, length);
  const Complex absent[2] = {};
  const Complex* sources[float_lanes];
  std::size_t steps[float_lanes] = {};
  for (std::size_t lane = 0; lane < float_lanes; ++lane) {
    const std::size_t slice = lane % batch.depth;
    const std::size_t row = lane / batch.depth;
    const bool exists = slice < batch.slices.rows.size() && row < grid_rows;
    sources[lane] = exists ? Band(plan, batch, slice, 0).at(first_row + row) : absent;
    if (exists) steps[lane] = 2 * FourierPlan::tile_rows;
  }
  for (std::size_t band = 0; band < bands; ++band) {
    for (std::size_t half = 0; half < 2; ++half) {
      Floats parts[2][float_lanes];
      for (std::size_t lane = 0; lane < float_lanes; ++lane) {
        const Complex* const source = sources[lane] + band * steps[lane] + half;
        __builtin_prefetch(&source[2 * steps[lane]].re);
        __builtin_prefetch(&source[2 * steps[lane]].im);
        parts[0][lane] = source->re;
        parts[1][lane] = source->im;
      }
      for (auto& square : parts) transpose(square);
      const std::size_t first = band * Band::rows + half * float_lanes;
      for (std::size_t i = 0; i < float_lanes && first + i < plan.geometry.rows; ++i) {
        const GridVoxel& row = plan.down.voxels[first + i];
        data[row.source] = Complex{parts[0][i], parts[1][i]} * row.gain;
      }
    }
  }
  fft_from_scrambled(plan.down.fft, data, FftSign::forward);
  for (std::size_t n = 0; n + 1 < taps; ++n) data[length + n] = data[n];
}

/// Takes samples from the latest strips of a task.
template <std::size_t depth>
class Sampler {
 public:
  static constexpr std::size_t strip_rows = float_lanes / depth;

  Sampler(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_row, float* strips)
      : plan_(plan), spectra_(batch.spectra), first_row_(first_row), strips_(as_complex(strips)) {
    for (std::size_t row = 0; row < FourierProjectionKernels::task_rows; ++row)
      rows_[row] = reinterpret_cast<const float*>(strip_of(first_row + row)) + row % strip_rows * depth;
  }

  Complex* strip_of(std::size_t row) const {
    constexpr std::size_t held = FourierProjectionKernels::strips_held(strip_rows);
    return strips_ + (row - first_row_) / strip_rows % held * (plan_.down.fft.length + plan_.strip_margin());
  }

  /// The first bin of a ray whose window starts at this grid row or later.
  std::uint32_t first_bin_from(const Ray& ray, std::size_t row) const {
    if (row + taps > plan_.grid_rows) return static_cast<std::uint32_t>(plan_.bins);
    const auto least = static_cast<float>(row);
    const auto bins = static_cast<float>(plan_.bins);
    float bin = __builtin_floorf(minimum(least * ray.bins_per_row * (1 - 0x1p-20F), bins));
    while (bin < bins && bin * ray.rows_per_bin < least) bin += 1;
    return static_cast<std::uint32_t>(bin);
  }

  /// The weights of a few samples are worked out side by side.
  void take(const Ray& ray, std::uint32_t first, std::uint32_t end) {
    float* const samples = spectra_ + 2 * depth * plan_.angle_offset(ray.angle);
    for (std::uint32_t bin = first; bin < end; ++bin) {
      across_[queued_] = static_cast<float>(bin) * ray.rows_per_bin;
      down_[queued_] = static_cast<float>(bin) * ray.cells_per_bin;
      targets_[queued_] = samples + 2 * depth * FourierPlan::bin_offset(std::size_t{bin});
      __builtin_prefetch(targets_[queued_], 1);
      if (++queued_ == capacity) flush();
    }
  }

  void flush() {
    for (std::size_t first = 0; first < queued_; first += float_lanes) locate(first);
    for (std::size_t i = 0; i < queued_; ++i) gather(i);
    queued_ = 0;
  }

 private:
  static constexpr std::size_t capacity = 64;
  using Slices = Vector<float, depth>;

  Floats weight(Floats distance) const {
    const Floats z = maximum(multiply_add(-distance, distance, broadcast(taps * taps / 4.0F)), Floats{});
    Floats sum{};
    for (std::size_t n = GriddingWindow::terms_for(taps); n-- > 0;)
      sum = multiply_add(sum, z, broadcast(plan_.window.coefficients[n]));
    return sum * z;
  }

  void locate(std::size_t first) {
    const Floats across = load(across_ + first);
    const Floats down = load(down_ + first);
    const Ints row = minimum(to_ints(across), broadcast(static_cast<std::int32_t>(plan_.grid_rows - taps)));
    const Ints cell = to_ints(down) + (to_floats(to_ints(down)) > down) - 1;
    store(first_rows_ + first, row - static_cast<std::int32_t>(first_row_));
    store(first_cells_ + first, cell < 0 ? cell + static_cast<std::int32_t>(plan_.down.fft.length) : cell);
    for (std::int32_t n = 0; n < std::int32_t{taps}; ++n) {
      store(row_weights_[n] + first, weight(across - to_floats(row + (n - 1))));
      store(cell_weights_[n] + first, weight(down - to_floats(cell + n)));
    }
  }

  void gather(std::size_t i) const {
    Slices sums[2] = {};
#pragma GCC unroll 4
    for (std::size_t row = 0; row < taps; ++row) {
      const float* const cells = rows_[first_rows_[i] + row] + 2 * float_lanes * first_cells_[i];
#pragma GCC unroll 2
      for (std::size_t part = 0; part < 2; ++part) {
        const auto term = [&](std::size_t n) {
          return load<float, depth>(cells + (2 * n + part) * float_lanes) * cell_weights_[n][i];
        };
        sums[part] += ((term(0) + term(1)) + (term(2) + term(3))) * row_weights_[row][i];
      }
    }
    store(targets_[i], sums[0]);
    store(targets_[i] + depth, sums[1]);
  }

  const FourierPlan& plan_;
  float* spectra_;
  std::size_t first_row_;
  Complex* strips_;
  const float* rows_[FourierProjectionKernels::task_rows] = {};

  std::size_t queued_ = 0;
  float* targets_[capacity] = {};
  float across_[capacity] = {};
  float down_[capacity] = {};
  std::int32_t first_rows_[capacity] = {};
  std::int32_t first_cells_[capacity] = {};
  float row_weights_[taps][capacity] = {};
  float cell_weights_[taps][capacity] = {};
};

template <std::size_t depth>
void sample_rows(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_row,
                 float* strips, std::uint32_t* next_bins) {
  Sampler<depth> sampler(plan, batch, first_row, strips);
  // The second fan follows the first in memory.
  const std::span<const Ray> rays(plan.fans[0].rays, plan.fans[0].count + plan.fans[1].count);
  for (std::size_t n = 0; n < rays.size(); ++n) next_bins[n] = sampler.first_bin_from(rays[n], first_row);

  const std::size_t end = minimum(first_row + FourierProjectionKernels::task_rows, plan.grid_rows);
  for (std::size_t row = first_row; row < end; row += sampler.strip_rows) {
    transform_strip(plan, batch, row, sampler.strip_of(row));
    const std::size_t made = row + sampler.strip_rows;
    if (made < first_row + taps) continue;
    for (std::size_t n = 0; n < rays.size(); ++n) {
      if (next_bins[n] == plan.bins) continue;
      const std::uint32_t until = sampler.first_bin_from(rays[n], made - (taps - 1));
      sampler.take(rays[n], std::exchange(next_bins[n], until), until);
    }
    sampler.flush();
  }
}

/// Joins the samples of two neighbouring angles to the transform in lane `pair * depth + slice`.
template <std::size_t depth>
void load_spectra(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_angle,
                  Complex* data) {
  constexpr std::size_t pairs = float_lanes / depth;
  constexpr std::size_t squares = 2 * cache_line / vector_bytes;
  constexpr std::size_t bins_at_once = squares * pairs / 2;
  const std::size_t angles = minimum(2 * pairs, batch.sinograms.angles.end - first_angle);
  Complex weights[2] = {};
  weights_by_lane(plan, depth, first_angle, angles, weights);

  const std::size_t length = plan.line_fft.length;
  for (std::size_t first = 0; first < plan.bins; first += bins_at_once) {
    Floats parts[2][squares][pairs];
    for (std::size_t i = 0; i < 2 * pairs; ++i) {
      const float* const from =
          batch.spectra + (plan.angle_offset(first_angle + i) + FourierPlan::bin_offset(first)) * 2 * depth;
      for (std::size_t n = 0; n < squares; ++n)
        parts[i % 2][n][i / 2] = i < angles ? load(from + n * float_lanes) : Floats{};
    }
    for (auto& of_parity : parts) {
      for (auto& square : of_parity) transpose<depth>(square);
    }
    for (std::size_t i = 0; i < bins_at_once && first + i < plan.bins; ++i) {
      const std::size_t k = first + i;
      const auto filtered = [&](std::size_t odd) {
        return Complex{parts[odd][2 * i / pairs][2 * i % pairs] * weights[odd].re,
                       parts[odd][(2 * i + 1) / pairs][(2 * i + 1) % pairs] * weights[odd].im} *
               Phasor{plan.response[k].re, -plan.response[k].im};
      };
      const Complex even = filtered(0);
      const Complex odd = filtered(1);
      const Complex bin{even.re - odd.im, even.im + odd.re};
      const Complex mirror{even.re + odd.im, odd.re - even.im};
      const BinPlaces places = places_of(plan.line_fft, k);
      data[places.negative] = mirror;
      data[places.positive] = k == 0 || 2 * k == length ? bin + mirror : bin;
    }
  }
}

void restore_lines(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_angle,
                   float* buffer) {
  Complex* const data = as_complex(buffer);
  with_fourier_depth(batch.depth, [&](auto depth) { load_spectra<depth>(plan, batch, first_angle, data); });
  fft_from_scrambled(plan.line_fft, data, FftSign::inverse);

  float* lines[2][float_lanes] = {};
  for (std::size_t odd = 0; odd < 2; ++odd)
    lines_by_lane(batch.sinograms, batch.depth, first_angle + odd, lines[odd]);
  store_line_pairs(lines, batch.sinograms.columns, [=](std::size_t x) { return data[x]; });
  end_streaming();
}

}  // namespace

template <>
constinit const FourierProjectionKernels Target::table<FourierProjectionKernels>{
    transform_band,
    [](const FourierPlan& plan, const FourierProjection& batch, std::size_t first_row, float* strips,
       std::uint32_t* next_bins) {
      with_fourier_depth(batch.depth,
                         [&](auto depth) { sample_rows<depth>(plan, batch, first_row, strips, next_bins); });
    },
    restore_lines};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
