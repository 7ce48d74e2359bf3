#include "kernels/phase/phase_kernels.hpp"

#include "kernels/fft/real_pairs.hpp"
#include "kernels/lines/line_transform.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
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
    float* const first = image.output + band * band_rows * transform.columns.padded.size;
    const std::size_t to_aligned = -reinterpret_cast<std::uintptr_t>(first) % sizeof(Floats) / sizeof(float);
    return as_complex(first + to_aligned) + tile * band_rows;
  }
  const std::size_t earlier_in_place = (is_whole ? band + 1 : band) * tiling.tiles_in_place;
  return as_complex(image.overflow) + (band * tiling.tiles + tile - earlier_in_place) * band_rows;
}

constexpr Bytes tile_bytes = band_rows * sizeof(Complex);

Upcoming::Pieces overflow_of(const PhaseTransform& transform, const PhaseImage& image, std::size_t band) {
  const std::size_t in_place = transform.tiling.tiles_in_place;
  return {tile_at(transform, image, band, in_place), 1, (transform.tiling.tiles - in_place) * tile_bytes};
}

// What the task after this one reads. The short band is left out, since it lies otherwise.

Upcoming::Pieces input_after(const PhaseTransform& transform, const PhaseImage& image, std::size_t band) {
  if (!image.looks_ahead || band + 1 >= transform.tiling.whole_bands) return {};
  const std::size_t floats = band_rows * transform.columns.padded.size;
  return {image.input + (band + 1) * floats, 1, floats * sizeof(float)};
}

Upcoming band_after(const PhaseTransform& transform, const PhaseImage& image, std::size_t band) {
  if (!image.looks_ahead || band + 1 >= transform.tiling.whole_bands) return {};
  return {{{tile_at(transform, image, band + 1, 0), 1, transform.tiling.tiles_in_place * tile_bytes},
           overflow_of(transform, image, band + 1)}};
}

Upcoming tiles_after(const PhaseTransform& transform, const PhaseImage& image, std::size_t tile) {
  const std::size_t bands = transform.tiling.whole_bands;
  if (!image.looks_ahead || tile + 1 == transform.tiling.tiles || bands < 2) return {};
  const Complex* const first = tile_at(transform, image, 0, tile + 1);
  const Complex* const second = tile_at(transform, image, 1, tile + 1);
  return {{{first, bands, tile_bytes, (second - first) * sizeof(Complex)}}};
}

void pad(const PaddedAxis& axis, Complex* data) {
  const std::size_t end = axis.before + axis.size;
  const std::size_t after = axis.length - end;
  // One reflection needs no division for each element.
  if (axis.extension == Extension::symmetric && maximum(axis.before, after) <= axis.size) {
    for (std::size_t i = 0; i < axis.before; ++i) data[axis.before - 1 - i] = data[axis.before + i];
    for (std::size_t i = 0; i < after; ++i) data[end + i] = data[end - 1 - i];
    return;
  }
  if (axis.extension != Extension::edge) return fill_padding(axis, data);
  const Complex first = data[axis.before];
  const Complex last = data[end - 1];
  for (std::size_t i = 0; i < axis.before; ++i) data[i] = first;
  for (std::size_t i = end; i < axis.length; ++i) data[i] = last;
}

/// The rows of a band often share two sets of the cache, so they are visited in turns of this many columns,
/// first the even and then the odd ones.
constexpr std::size_t pass_columns = 64;

/// Columns `range` of every other row of a band, from `lines[0]` on.
[[gnu::noinline]] void load_columns(const float* const* lines, Range range, Complex* data,
                                    Floats Complex::*part) {
  std::size_t x = range.begin;
  for (; x + width <= range.end; x += width) {
    transpose_between([=](std::size_t i) { return load(lines[2 * i] + x); },
                      [=](std::size_t i) -> Floats& { return data[x + i].*part; });
  }
  for (; x < range.end; ++x) {
    for (std::size_t i = 0; i < width; ++i) (data[x].*part)[i] = lines[2 * i][x];
  }
}

/// The way back, for the first `count` of those rows.
[[gnu::noinline]] void store_columns(const Complex* data, Floats Complex::*part, Range range,
                                     float* first_line, std::size_t line_floats, std::size_t count) {
  std::size_t x = range.begin;
  for (; x + width <= range.end; x += width) {
    Floats square[width];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < width; ++i) square[i] = data[x + i].*part;
    transpose(square);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < width; ++i) {
      if (i < count) store(first_line + 2 * i * line_floats + x, square[i]);
    }
  }
  for (; x < range.end; ++x) {
    for (std::size_t i = 0; i < count; ++i) first_line[2 * i * line_floats + x] = (data[x].*part)[i];
  }
}

void transform_band(const PhaseTransform& transform, const PhaseImage& image, std::size_t band,
                    float* buffer) {
  const PaddedAxis columns = transform.columns.padded;
  const float* lines[band_rows];
  for (std::size_t i = 0; i < band_rows; ++i) {
    lines[i] = image.input + minimum(band * band_rows + i, transform.rows.padded.size - 1) * columns.size;
  }
  Complex* const data = as_complex(buffer);
  for (std::size_t x = 0; x < columns.size; x += pass_columns) {
    const Range part{x, minimum(x + pass_columns, columns.size)};
    load_columns(lines, part, data + columns.before, &Complex::re);
    load_columns(lines + 1, part, data + columns.before, &Complex::im);
  }
  pad(columns, data);

  fft_to_scrambled(transform.columns.fft, data, FftSign::forward,
                   {{overflow_of(transform, image, band), input_after(transform, image, band)}});
  for (std::size_t tile = 0; tile < transform.tiling.tiles; ++tile) {
    Complex* const rows = tile_at(transform, image, band, tile);
    split_pairs(data, transform.bins + tile * width, rows, rows + 1, 2);
  }
}

template <bool is_imaginary>
auto response_of(const PhaseTransform& transform, std::size_t tile) {
  const FilterAxis& rows = transform.rows;
  const Dampings<Floats> across{load(transform.columns.damping + tile * width),
                                load(transform.columns.negative_damping + tile * width)};
  // It also makes up for the two of `split_pairs`, and for the unnormalised transforms.
  const float scale = 0.25F / static_cast<float>(rows.padded.length * transform.columns.padded.length);
  return [across, scale, down = rows.damping, up = rows.negative_damping](Complex bin, std::size_t place) {
    if constexpr (is_imaginary) {
      return Complex{bin.im, -bin.re} * subtracted_responses(across, {down[place], up[place]}, scale);
    } else {
      return bin * summed_responses(across, {down[place], up[place]}, scale);
    }
  };
}

/// g++ would call memmove, which takes longer to start than a tile to copy.
void copy_elements(const Complex* from, std::size_t count, Complex* to) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    store(reinterpret_cast<float*>(&to[i].re), from[i].re);
    store(reinterpret_cast<float*>(&to[i].im), from[i].im);
  }
}

void filter_tiles(const PhaseTransform& transform, const PhaseImage& image, std::size_t tile, float* buffer) {
  const PaddedAxis rows = transform.rows.padded;
  Complex* const data = as_complex(buffer);
  Complex* const unpadded = data + rows.before;
  for (std::size_t band = 0; band < transform.tiling.bands; ++band) {
    const Complex* const from = tile_at(transform, image, band, tile);
    const std::size_t count = minimum(band_rows, rows.size - band * band_rows);
    copy_elements(from, count, unpadded + band * band_rows);
  }
  pad(rows, data);

  const Upcoming upcoming = tiles_after(transform, image, tile);
  if (image.is_imaginary) {
    fft_filter(transform.rows.fft, data, response_of<true>(transform, tile), upcoming);
  } else {
    fft_filter(transform.rows.fft, data, response_of<false>(transform, tile), upcoming);
  }

  for (std::size_t band = 0; band < transform.tiling.bands; ++band) {
    Complex* const to = tile_at(transform, image, band, tile);
    const std::size_t count = minimum(band_rows, rows.size - band * band_rows);
    copy_elements(unpadded + band * band_rows, count, to);
    for (std::size_t i = count; i < band_rows; ++i) to[i] = to[count - 1];
  }
}

void raise_to(float floor, Floats* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) values[i] = maximum(values[i], broadcast(floor));
}

void restore_band(const PhaseTransform& transform, const PhaseImage& image, std::size_t band, float* buffer) {
  Complex* const data = as_complex(buffer);
  for (std::size_t tile = 0; tile < transform.tiling.tiles; ++tile) {
    const Complex* const rows = tile_at(transform, image, band, tile);
    join_pairs(data, transform.bins + tile * width, rows, rows + 1, 2);
  }
  fft_from_scrambled(transform.columns.fft, data, FftSign::inverse, band_after(transform, image, band));

  const PaddedAxis columns = transform.columns.padded;
  const std::size_t rows = minimum(band_rows, transform.rows.padded.size - band * band_rows);
  float* const lines = image.output + band * band_rows * columns.size;
  Complex* const unpadded = data + columns.before;
  for (std::size_t x = 0; x < columns.size; x += pass_columns) {
    const Range part{x, minimum(x + pass_columns, columns.size)};
    if (transform.floor > 0) raise_to(transform.floor, &unpadded[x].re, 2 * part.size());
    if (transform.takes_logarithm) replace_by_minus_log(&unpadded[x].re, 2 * part.size());
    store_columns(unpadded, &Complex::re, part, lines, columns.size, (rows + 1) / 2);
    if (rows > 1) store_columns(unpadded, &Complex::im, part, lines + columns.size, columns.size, rows / 2);
  }
}

void begin_savu(const float* input, std::size_t count, float level, float* real, float* imaginary) {
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    const Floats values = (get(input + x) == 0 ? broadcast(1.0F) : get(input + x)) - level;
    put(real + x, values);
    put(imaginary + x, values);
  });
}

void end_savu(SavuEnding ending, float* real, const float* imaginary, std::size_t count) {
  for (std::size_t x = 0; x < count; ++x) {
    const float re = real[x] + ending.offset;
    real[x] = __builtin_sqrtf((re * re + imaginary[x] * imaginary[x]) / 2) + ending.increment;
  }
  along_line(count, [&](std::size_t x, std::size_t, auto get, auto put) {
    put(real + x, minus_log(get(real + x)) * ending.gain);
  });
}

}  // namespace

template <>
constinit const PhaseKernels Target::table<PhaseKernels>{transform_band, filter_tiles, restore_band,
                                                         begin_savu, end_savu};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
