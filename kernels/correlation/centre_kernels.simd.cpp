// The score of an axis c is a masked sum over the 2-D spectrum of the sinogram T with its mirror image below
// it.
//
// The transform along the angles does not depend on c, and is made once. Each of its bins v is then a problem
// of its own, and takes a lane: along the columns x, it is the transform of
//
//     moving(x) = (-1)^v T(v, 2 c - x)                   where the mirror image covers x, else 0
//     fixed(x)  = T(v, x) + the sinogram upside down     where it does not,               else T(v, x)
//
// Moving c by half a column shifts `moving` by a whole one, and changes one sample of each. So two FFTs start
// a run of axes, and each further axis costs two complex multiplications for each bin inside the mask.
#include "kernels/correlation/centre_kernels.hpp"

#include "kernels/correlation/shifted_line.hpp"
#include "kernels/fft/real_pairs.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr std::size_t width = lanes<float>;
static_assert(width <= most_lanes);

using Index = ShiftedLine::Index;

void transform_strip(const Plane& sinogram, float level, std::size_t strip, const AngleSpectrum& spectrum,
                     float* buffer) {
  const std::size_t first_column = 2 * width * strip;
  const auto values = [&](std::size_t row, std::size_t x) {
    if (x >= sinogram.columns) return Floats{};
    const float* const from = sinogram.values + row * sinogram.columns + x;
    return (x + width <= sinogram.columns ? load(from) : load_first(from, sinogram.columns - x)) - level;
  };
  Complex* const data = as_complex(buffer);
  for (std::size_t row = 0; row < sinogram.rows; ++row) {
    data[row] = {values(row, first_column), values(row, first_column + width)};
    data[sinogram.rows + row] = Complex{};
  }
  fft_to_scrambled(spectrum.along_angles, data, FftSign::forward);
  Complex* to = as_complex(spectrum.values) + first_column;
  for (std::size_t bin = 0; bin <= sinogram.rows; bin += width, to += spectrum.group_stride) {
    split_pairs(spectrum.along_angles, data, bin, to, to + width, 1);
  }
}

/// a * b + c.
inline Complex product_plus(Complex a, Phasor b, Complex c) {
  return {multiply_add(a.re, broadcast(b.re), multiply_add(a.im, broadcast(-b.im), c.re)),
          multiply_add(a.re, broadcast(b.im), multiply_add(a.im, broadcast(b.re), c.im))};
}

/// What takes the two signals from each axis of a run to the next.
struct Changes {
  /// Added to `moving` at column 0, after it has been rotated by one column.
  Complex moving[longest_axis_run];
  /// Added to `fixed` at `first_column`, and for each further axis one column on, round the end.
  Complex fixed[longest_axis_run];
  std::size_t first_column;
};

void begin_run(const AngleSpectrum& spectrum, const BinGroup& group, const AxisRun& run, Complex* moving,
               Complex* fixed, Changes& changes) {
  const auto columns = static_cast<Index>(spectrum.columns);
  const auto first = static_cast<Index>(run.first);
  const auto steps = static_cast<Index>(run.count);
  const Complex* const line = as_complex(spectrum.values) + group.index * spectrum.group_stride;
  const ShiftedLine mirror(line, columns, run.fraction, fixed);
  Floats signs;
  for (std::size_t lane = 0; lane < width; ++lane) signs[lane] = lane % 2 == 0 ? 1 : -1;
  const Complex turn{load(group.turn_re), load(group.turn_im)};
  const auto upside_down = [&](Index x) { return x < columns ? conjugate(line[x]) * turn : Complex{}; };

  // The mirror image first covers more columns at its right end, and then fewer at its left.
  for (Index step = 0; step < steps; ++step) {
    const Index next = first + step + 1;
    changes.moving[step] = (mirror[next] - mirror[next - columns]) * signs;
    changes.fixed[step] = next < columns ? upside_down(next) * -1.0F : upside_down(next - 1 - mirror.last());
  }
  changes.first_column = (first + 1 < columns ? first + 1 : first - mirror.last()) % columns;

  for (Index x = 0; x < columns; ++x) moving[x] = mirror[first - x] * signs;
  for (Index x = 0; x < columns; ++x) fixed[x] = mirror.has(first - x) ? line[x] : line[x] + upside_down(x);
}

/// 1 in the lanes where the mask keeps column bin `u`. Upstream's mask is a bin off centre for an even width.
Floats kept(std::size_t u, std::size_t columns, Floats reach) {
  const auto frequency = static_cast<Index>(u < (columns + 1) / 2 ? u : u - columns);
  const Index q = frequency + (columns % 2 == 0 ? 1 : 0);
  const auto distance = static_cast<float>(q < 0 ? -q : q);
  return distance > 1 ? (reach >= distance ? broadcast(1.0F) : Floats{}) : Floats{};
}

void score_group(const AngleSpectrum& spectrum, const BinGroup& group, const AxisRun& run,
                 float* moving_buffer, float* fixed_buffer, double* scores) {
  Complex* const moving_bins = as_complex(moving_buffer);
  Complex* const fixed_bins = as_complex(fixed_buffer);
  Changes changes;
  begin_run(spectrum, group, run, moving_bins, fixed_bins, changes);
  fft_to_scrambled(spectrum.along_columns, moving_bins, FftSign::forward);
  fft_to_scrambled(spectrum.along_columns, fixed_bins, FftSign::forward);

  const std::size_t columns = spectrum.columns;
  const std::size_t count = run.count;
  float widest = 0;
  for (std::size_t lane = 0; lane < width; ++lane) {
    widest = maximum(widest, maximum(group.reach[lane], group.negative_reach[lane]));
  }
  Floats sums[longest_axis_run] = {};
  for (std::size_t u = 0; u < columns; ++u) {
    if (static_cast<float>(minimum(u, columns - u)) > widest + 1) continue;
    // The image is real, so bin (v, u) also stands for (-v, -u).
    const Floats weight = kept(u, columns, load(group.reach)) +
                          kept(u == 0 ? 0 : columns - u, columns, load(group.negative_reach));
    Complex moving = moving_bins[spectrum.along_columns.place[u]];
    Complex fixed = fixed_bins[spectrum.along_columns.place[u]];
    const Phasor rotation = spectrum.roots[u];
    std::size_t phase = u * changes.first_column % columns;
    for (std::size_t step = 0; step < count; ++step) {
      sums[step] = multiply_add(modulus(moving + fixed), weight, sums[step]);
      moving = product_plus(moving, rotation, changes.moving[step]);
      fixed = product_plus(changes.fixed[step], spectrum.roots[phase], fixed);
      phase =
          minimum(phase + u, phase + u - columns);  // The second wraps round to a huge number, or is right.
    }
  }
  for (std::size_t step = 0; step < count; ++step) {
    scores[step] = 0;
    for (std::size_t lane = 0; lane < width; ++lane) scores[step] += sums[step][lane];
  }
}

}  // namespace

template <>
constinit const CentreKernels Target::table<CentreKernels>{transform_strip, score_group};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
