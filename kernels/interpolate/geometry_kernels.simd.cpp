#include "kernels/interpolate/geometry_kernels.hpp"

#include "kernels/interpolate/monotone_slope.hpp"
#include "kernels/simd/logarithm.hpp"
#include "kernels/simd/transpose.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;
constexpr std::size_t parts = pack_lines / width;

using Index = std::ptrdiff_t;

/// A `PackedValues` in registers.
struct Wide {
  Floats part[parts];
};

inline Wide operator+(Wide a, Wide b) {
  for (std::size_t i = 0; i < parts; ++i) a.part[i] += b.part[i];
  return a;
}

inline Wide operator*(Wide a, float factor) {
  for (Floats& part : a.part) part *= factor;
  return a;
}

inline const Wide* as_wide(const PackedValues* values) { return reinterpret_cast<const Wide*>(values); }
inline Wide* as_wide(PackedValues* values) { return reinterpret_cast<Wide*>(values); }

void pack_rows(const float* first, std::size_t stride, std::size_t rows, std::size_t columns,
               PackedValues* pack) {
  const std::size_t whole = columns / width * width;
  for (std::size_t line = 0; line < pack_lines; line += width) {
    const float* from[width];
    for (std::size_t i = 0; i < width; ++i) from[i] = first + minimum(line + i, rows - 1) * stride;
    for (std::size_t x = 0; x < whole; x += width) {
      Floats square[width];
      for (std::size_t i = 0; i < width; ++i) square[i] = load(from[i] + x);
      transpose(square);
      for (std::size_t i = 0; i < width; ++i) store(pack[x + i].of_line + line, square[i]);
    }
    for (std::size_t x = whole; x < columns; ++x) {
      for (std::size_t i = 0; i < width; ++i) pack[x].of_line[line + i] = from[i][x];
    }
  }
}

void unpack_rows(const PackedValues* pack, float* first, std::size_t stride, std::size_t rows,
                 std::size_t columns) {
  const std::size_t whole_rows = rows / width * width;
  const std::size_t whole = columns / width * width;
  for (std::size_t line = 0; line < whole_rows; line += width) {
    for (std::size_t x = 0; x < whole; x += width) {
      Floats square[width];
      for (std::size_t i = 0; i < width; ++i) square[i] = load(pack[x + i].of_line + line);
      transpose(square);
      for (std::size_t i = 0; i < width; ++i) store(first + (line + i) * stride + x, square[i]);
    }
  }
  for (std::size_t line = 0; line < rows; ++line) {
    for (std::size_t x = line < whole_rows ? whole : 0; x < columns; ++x) {
      first[line * stride + x] = pack[x].of_line[line];
    }
  }
}

template <std::size_t order>
void pack_coefficients(const PackedValues* samples, std::size_t length, Extension extension,
                       std::size_t margin, PackedValues* coefficients) {
  static constexpr Wide zeros{};
  const auto outside = [=](Index x) __attribute__((noinline)) {
    const std::optional<std::size_t> index = extended_index(x, length, extension);
    return index ? as_wide(samples) + *index : &zeros;
  };
  const auto sample = [=](Index shifted) {
    const Index x = shifted - static_cast<Index>(margin);
    return *(static_cast<std::size_t>(x) < length ? as_wide(samples) + x : outside(x));
  };
  find_coefficients<order>(sample, static_cast<Index>(length + 2 * margin), as_wide(coefficients));
}

template <std::size_t order>
void apply_stencils(const Stencil* stencils, std::size_t count, const PackedValues* coefficients,
                    PackedValues* output) {
  for (std::size_t index = 0; index < count; ++index) {
    const Stencil& stencil = stencils[index];
    const Wide* const taps = as_wide(coefficients) + stencil.first;
    Wide sum = taps[0] * stencil.weights[0];
    for (std::size_t tap = 1; tap <= order; ++tap) sum = sum + taps[tap] * stencil.weights[tap];
    as_wide(output)[index] = sum;
  }
}

void monotone_slopes(const PackedValues* samples, std::size_t length, PackedValues* pairs) {
  for (std::size_t x = 0; x < length; ++x) {
    pairs[2 * x] = samples[x];
    for (std::size_t line = 0; line < pack_lines; line += width) {
      const auto sample = [&](std::size_t index) { return load(samples[index].of_line + line); };
      store(pairs[2 * x + 1].of_line + line, monotone_slope(sample, x, length));
    }
  }
}

/// Where the lanes read a spline along one axis.
template <std::size_t order>
struct Taps {
  Taps(Floats shift, Floats place, float last_place) {
    const Floats u = spline_offset<order>(shift, place, last_place);
    whole = to_ints(u);
    whole += to_floats(whole) > u;
    spline_weights<order>(u - to_floats(whole), weights);
  }

  Ints whole;
  Floats weights[order + 1];
};

void store_pixels(const WarpTask& task, std::size_t x, Floats values) {
  const std::size_t count = minimum(width, task.columns - x);
  if (!task.as_counts) {
    float* const to = static_cast<float*>(task.output) + x;
    return count == width ? store(to, values) : store_first(to, values, count);
  }
  constexpr float without_fraction = 0x1p23F;
  const Floats clipped = minimum(maximum(values, Floats{}), broadcast(65535.0F));
  const Ints rounded = to_ints((clipped + without_fraction) - without_fraction);
  const auto counts = __builtin_convertvector(rounded, Vector<std::uint16_t, width>);
  std::uint16_t* const to = static_cast<std::uint16_t*>(task.output) + x;
  if (count == width) return store(to, counts);
  for (std::size_t lane = 0; lane < count; ++lane) to[lane] = counts[lane];
}

/// Neighbouring pixels mostly move by the same whole number, so plain loads serve all lanes that do. That is
/// several times faster than gathers.
template <std::size_t order>
void warp_row(const WarpTask& shared_task) {
  const WarpTask task = shared_task;  // A copy, which the stores cannot alias.
  const RadialShift& shift = task.shift;
  const auto stride = static_cast<Index>(task.row_stride);
  const float* const corner = task.coefficients + static_cast<Index>(task.row) * stride -
                              static_cast<Index>(order / 2) * (stride + 1);
  const Floats ys = broadcast(static_cast<float>(task.row));
  const Floats dy = ys - shift.centre_y;
  Floats xs = to_floats(lane_numbers());

  for (std::size_t x = 0; x < task.columns; x += width, xs += static_cast<float>(width)) {
    const Floats dx = xs - shift.centre_x;
    const Floats stretch = shift.stretch<AllLanes>(dx, dy);
    const Taps<order> across(stretch * dx, xs, static_cast<float>(task.columns - 1));
    const Taps<order> down(stretch * dy, ys, static_cast<float>(task.rows - 1));

    Floats values{};
    Ints pending = Ints{} - 1;
    for (std::size_t lane = 0; any(pending); ++lane) {
      if (pending[lane] == 0) continue;
      const float* const first =
          corner + (down.whole[lane] * stride + across.whole[lane] + static_cast<Index>(x));
      Floats sum{};
      for (std::size_t row = 0; row <= order; ++row) {
        const float* const taps = first + row * task.row_stride;
        Floats in_row = load(taps) * across.weights[0];
        for (std::size_t tap = 1; tap <= order; ++tap) {
          in_row = multiply_add(load(taps + tap), across.weights[tap], in_row);
        }
        sum = multiply_add(in_row, down.weights[row], sum);
      }
      const Ints served = (across.whole == across.whole[lane]) & (down.whole == down.whole[lane]);
      values = served ? sum : values;
      pending &= ~served;
    }
    store_pixels(task, x, values);
  }
}

template <std::size_t run>
using FixedRun = std::integral_constant<std::size_t, run>;

/// The compiler vectorises loops over the usual runs once it knows their length.
template <class Loop>
void with_run(std::size_t run, Loop loop) {
  run == 2 ? loop(FixedRun<2>()) : run == 4 ? loop(FixedRun<4>()) : loop(run);
}

void mean_along(const float* __restrict input, std::size_t run, float* __restrict output, std::size_t count) {
  const float share = 1 / static_cast<float>(run);
  with_run(run, [=](auto length) {
    for (std::size_t x = 0; x < count; ++x) {
      float sum = 0;
      for (std::size_t i = 0; i < length; ++i) sum += input[x * length + i] * share;
      output[x] = sum;
    }
  });
}

void mean_across(const float* __restrict input, std::size_t run, std::size_t stride, float* __restrict output,
                 std::size_t count) {
  const float share = 1 / static_cast<float>(run);
  for (std::size_t x = 0; x < count; ++x) output[x] = input[x] * share;
  for (std::size_t i = 1; i < run; ++i) {
    for (std::size_t x = 0; x < count; ++x) output[x] += input[i * stride + x] * share;
  }
}

void repeat_along(const float* __restrict input, std::size_t run, float* __restrict output,
                  std::size_t count) {
  with_run(run, [=](auto length) {
    for (std::size_t x = 0; x < count; ++x) {
      const float value = input[x];
      for (std::size_t i = 0; i < length; ++i) output[x * length + i] = value;
    }
  });
}

template <std::size_t order>
constexpr GeometryKernels::Spline spline{pack_coefficients<order>, apply_stencils<order>, warp_row<order>};

}  // namespace

template <>
constinit const GeometryKernels Target::table<GeometryKernels>{
    pack_rows,       unpack_rows, {spline<0>, spline<1>, spline<2>, spline<3>, spline<4>, spline<5>},
    monotone_slopes, mean_along,  mean_across,
    repeat_along};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
