#include "methods/phase/phase_kernels.hpp"

#include "methods/fft/real_pairs.hpp"
#include "methods/simd/logarithm.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;

/// Rows 2 i and 2 i + 1 are the real and the imaginary part of lane i, so rows pair alike at every width.
constexpr std::size_t band_rows = 2 * width;

/// A tile is one element for each row of its band.
Complex* tile_at(const PhaseTransform& transform, const PhaseImage& image, std::size_t band,
                 std::size_t tile) {
  const Tiling& tiling = transform.tiling;
  const bool is_whole = band < tiling.whole_bands;
  if (is_whole && tile < tiling.tiles_in_place) {
    return as_complex(image.output + band * band_rows * transform.columns.padded.size) + tile * band_rows;
  }
  const std::size_t earlier_in_place = (is_whole ? band + 1 : band) * tiling.tiles_in_place;
  return as_complex(image.overflow) + (band * tiling.tiles + tile - earlier_in_place) * band_rows;
}

constexpr Bytes tile_bytes = band_rows * sizeof(Complex);

// What the task after this one reads. The short band is left out, since it lies otherwise.

Upcoming input_after(const PhaseTransform& transform, const PhaseImage& image, std::size_t band) {
  if (!image.looks_ahead || band + 1 >= transform.tiling.whole_bands) return {};
  const std::size_t floats = band_rows * transform.columns.padded.size;
  return {{{image.input + (band + 1) * floats, 1, floats * sizeof(float)}}};
}

Upcoming band_after(const PhaseTransform& transform, const PhaseImage& image, std::size_t band) {
  if (!image.looks_ahead || band + 1 >= transform.tiling.whole_bands) return {};
  const std::size_t in_place = transform.tiling.tiles_in_place;
  return {
      {{tile_at(transform, image, band + 1, 0), 1, in_place * tile_bytes},
       {tile_at(transform, image, band + 1, in_place), 1, (transform.tiling.tiles - in_place) * tile_bytes}}};
}

Upcoming tiles_after(const PhaseTransform& transform, const PhaseImage& image, std::size_t tile,
                     Range bands) {
  if (!image.looks_ahead || tile + 1 == transform.tiling.tiles || bands.size() < 2) return {};
  const Complex* const first = tile_at(transform, image, bands.begin, tile + 1);
  const Complex* const second = tile_at(transform, image, bands.begin + 1, tile + 1);
  return {{{first, bands.size(), tile_bytes, (second - first) * sizeof(Complex)}}};
}

void repeat_edges(const PaddedAxis& axis, Complex* data) {
  const Complex first = data[axis.before];
  const Complex last = data[axis.before + axis.size - 1];
  for (std::size_t i = 0; i < axis.before; ++i) data[i] = first;
  for (std::size_t i = axis.before + axis.size; i < axis.length; ++i) data[i] = last;
}

/// `count` columns of every other row of a band, from `lines[0]` on.
[[gnu::noinline]] void load_square(const float* const* lines, std::size_t x, std::size_t count, Complex* data,
                                   Floats Complex::*part) {
  Floats square[width];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < width; ++i) {
    square[i] = count == width ? load(lines[2 * i] + x) : load_first(lines[2 * i] + x, count);
  }
  transpose(square);
  for (std::size_t i = 0; i < count; ++i) data[x + i].*part = square[i];
}

void transform_band(const PhaseTransform& transform, const PhaseImage& image, std::size_t band,
                    float* buffer) {
  const PaddedAxis columns = transform.columns.padded;
  const float* lines[band_rows];
  for (std::size_t i = 0; i < band_rows; ++i) {
    lines[i] = image.input + minimum(band * band_rows + i, transform.rows.padded.size - 1) * columns.size;
  }
  Complex* const data = as_complex(buffer);
  for (std::size_t x = 0; x < columns.size; x += width) {
    const std::size_t count = minimum(width, columns.size - x);
    load_square(lines, x, count, data + columns.before, &Complex::re);
    load_square(lines + 1, x, count, data + columns.before, &Complex::im);
  }
  repeat_edges(columns, data);

  fft_to_scrambled(transform.columns.fft, data, FftSign::forward, input_after(transform, image, band));
  for (std::size_t tile = 0; tile < transform.tiling.tiles; ++tile) {
    Complex* const rows = tile_at(transform, image, band, tile);
    split_pairs(transform.columns.fft, data, tile * width, rows, rows + 1, 2);
  }
}

void apply_response(const PhaseTransform& transform, std::size_t tile, Complex* data) {
  const FilterAxis& rows = transform.rows;
  const Dampings<Floats> across{load(transform.columns.damping + tile * width),
                                load(transform.columns.negative_damping + tile * width)};
  // It also makes up for the two of `split_pairs`, and for the unnormalised transforms.
  const float scale = 0.25F / static_cast<float>(rows.padded.length * transform.columns.padded.length);
  for (std::size_t i = 0; i < rows.padded.length; ++i) {
    data[i] = data[i] * summed_responses(across, {rows.damping[i], rows.negative_damping[i]}, scale);
  }
}

void filter_tiles(const PhaseTransform& transform, const PhaseImage& image, std::size_t tile, float* buffer) {
  const PaddedAxis rows = transform.rows.padded;
  Complex* const data = as_complex(buffer);
  Complex* const unpadded = data + rows.before;
  for (std::size_t band = 0; band < transform.tiling.bands; ++band) {
    const Complex* const from = tile_at(transform, image, band, tile);
    const std::size_t count = minimum(band_rows, rows.size - band * band_rows);
    for (std::size_t i = 0; i < count; ++i) unpadded[band * band_rows + i] = from[i];
  }
  repeat_edges(rows, data);

  const std::size_t bands = transform.tiling.whole_bands;
  fft_to_scrambled(transform.rows.fft, data, FftSign::forward,
                   tiles_after(transform, image, tile, {0, bands / 2}));
  apply_response(transform, tile, data);
  fft_from_scrambled(transform.rows.fft, data, FftSign::inverse,
                     tiles_after(transform, image, tile, {bands / 2, bands}));

  for (std::size_t band = 0; band < transform.tiling.bands; ++band) {
    Complex* const to = tile_at(transform, image, band, tile);
    for (std::size_t i = 0; i < band_rows; ++i)
      to[i] = unpadded[minimum(band * band_rows + i, rows.size - 1)];
  }
}

void restore_band(const PhaseTransform& transform, const PhaseImage& image, std::size_t band, float* buffer) {
  Complex* const data = as_complex(buffer);
  for (std::size_t tile = 0; tile < transform.tiling.tiles; ++tile) {
    const Complex* const rows = tile_at(transform, image, band, tile);
    join_pairs(transform.columns.fft, data, tile * width, rows, rows + 1, 2);
  }
  fft_from_scrambled(transform.columns.fft, data, FftSign::inverse, band_after(transform, image, band));

  const PaddedAxis columns = transform.columns.padded;
  const std::size_t rows = minimum(band_rows, transform.rows.padded.size - band * band_rows);
  const bool takes_logarithm = transform.takes_logarithm;
  float* const lines = image.output + band * band_rows * columns.size;
  for (std::size_t x = 0; x < columns.size; x += width) {
    const std::size_t count = minimum(width, columns.size - x);
    for (std::size_t parity = 0; parity < 2; ++parity) {
      Floats square[width];
#pragma GCC unroll 16
      for (std::size_t i = 0; i < width; ++i) {
        const Complex& column = data[columns.before + x + minimum(i, count - 1)];
        square[i] = parity == 0 ? column.re : column.im;
      }
      transpose(square);
      for (std::size_t row = parity; row < rows; row += 2) {
        const Floats values = takes_logarithm ? minus_log(square[row / 2]) : square[row / 2];
        float* const to = lines + row * columns.size + x;
        count == width ? store(to, values) : store_first(to, values, count);
      }
    }
  }
}

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const PhaseKernels& kernels_for<PhaseKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr PhaseKernels table{transform_band, filter_tiles, restore_band};
  return table;
}

}  // namespace sinoflow
