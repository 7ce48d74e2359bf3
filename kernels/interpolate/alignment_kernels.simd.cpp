#include "kernels/interpolate/alignment_kernels.hpp"

#include "kernels/simd/logarithm.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

constexpr int run_length = float_lanes;

/// A vector from column `first` on, with the line's ends repeated.
Floats load_repeating(const float* line, int columns, int first) {
  if (first >= 0 && first + run_length <= columns) return load(line + first);
  if (first + run_length <= 0 || first >= columns) return broadcast(line[index_within(first, columns)]);
  Floats values{};
  for (int lane = 0; lane < run_length; ++lane) values[lane] = line[index_within(first + lane, columns)];
  return values;
}

void store_within(float* line, int columns, int first, Floats values) {
  if (first + run_length <= columns) return store(line + first, values);
  store_first(line + first, values, columns - first);
}

Floats reversed(Floats values) {
  Floats result{};
  for (int lane = 0; lane < run_length; ++lane) result[lane] = values[run_length - 1 - lane];
  return result;
}

/// Calls `action(column, first tap, weights)` for runs of columns whose places have one whole part. The lanes
/// past the end of a run belong to the next, which overwrites them.
template <int taps, class Action>
[[gnu::always_inline]] inline void for_each_run(Slant places, int columns, const Action& action) {
  const Floats steps = to_floats(lane_numbers()) * static_cast<float>(places.step);
  using Weights = Lanczos<taps, AllLanes, Floats>;
  Weights weights(Floats{});
  for (int column = 0; column < columns;) {
    const double whole = __builtin_floor(places.at(column));
    const double fraction = places.at(column) - whole;
    const double room = places.step > 0 ? 1 - fraction : fraction;
    const double within = places.step == 0 ? columns : room / __builtin_fabs(places.step) + 1;
    const int end = column + static_cast<int>(minimum<double>(within, columns - column));
    for (; column < end; column += run_length) {
      if (places.step != 0 || column == 0)
        weights = Weights(steps + static_cast<float>(places.at(column) - whole));
      action(column, static_cast<int>(whole) - Weights::lead, weights);
    }
    column = end;
  }
}

/// Fills a line of `crossed` for each view. The processor cannot foresee so many short runs, so each of four
/// neighbouring slices fetches a share of what they will read in the next views.
void read_across_rows(const Alignment& alignment, std::size_t slice, Slant rows, Range views,
                      float* crossed) {
  const auto columns = static_cast<int>(alignment.from.columns);
  const std::size_t stride = alignment.from.line_stride;
  const float* taps[taps_across_rows] = {};
  int taps_from = 0;
  const std::size_t ahead = views.end + views.size() <= alignment.from.lines ? views.size() * stride : 0;
  const std::size_t first_fetched = slice % 4;
  for_each_run<taps_across_rows>(rows, columns, [&](int column, int first, const auto& weights) {
    if (column == 0 || first != taps_from) {
      for (int tap = 0; tap < taps_across_rows; ++tap)
        taps[tap] = alignment.line_in(first + tap, views.begin);
      taps_from = first;
    }
    for (std::size_t n = 0; n < views.size(); ++n) {
      for (std::size_t tap = first_fetched; tap < first_fetched + 3; ++tap)
        __builtin_prefetch(taps[tap] + n * stride + ahead + column, 0, 2);
      const auto whole = [&](int tap) { return load(taps[tap] + n * stride + column); };
      const auto last = [&](int tap) {
        return load_first(taps[tap] + n * stride + column, columns - column);
      };
      store_within(crossed + n * columns, columns, column,
                   column + run_length <= columns ? weights.of(whole) : weights.of(last));
    }
  });
}

/// From the first plane of `from` to that of `to`.
void read_along_lines(const ConstPlanes& from, Slant offsets, const float* gains, const Planes& to) {
  const auto columns = static_cast<int>(from.columns);
  const auto width = static_cast<int>(to.columns);
  for_each_run<taps_along_lines>(offsets, width, [&](int column, int offset, const auto& weights) {
    const int first = column + offset;
    const bool is_inside = first >= 0 && first + taps_along_lines + run_length <= columns;
    const Floats gain = load_repeating(gains, width, column);
    for (std::size_t n = 0; n < to.lines; ++n) {
      const float* const line = from.line(0, n);
      const auto inside = [&](int tap) { return load(line + first + tap); };
      const auto at_end = [&](int tap) { return load_repeating(line, columns, first + tap); };
      store_within(to.line(0, n), width, column,
                   gain * (is_inside ? weights.of(inside) : weights.of(at_end)));
    }
  });
}

void align_views(const Alignment& alignment, std::size_t slice, Range views, float* scratch) {
  const RowPlaces places = alignment.places_of(slice, views.begin);
  const std::size_t own = alignment.skipped + slice;
  ConstPlanes lines = alignment.from.slices_in({own, own + 1}).lines_in(views);
  if (places.rows.step != 0) {
    read_across_rows(alignment, slice, places.rows, views, scratch);
    lines = {scratch, 1, views.size(), lines.columns};
  }
  read_along_lines(lines, places.columns, alignment.gains,
                   alignment.to.slices_in({slice, slice + 1}).lines_in(views));
}

void mix_line(const Mixing& shared, std::size_t slice, std::size_t index) {
  // Stores cannot change copies, so these stay in registers.
  const Mixing mixing = shared;
  const LineMix mix = mixing.mixes[index];
  const auto columns = static_cast<int>(mixing.from.columns);
  const auto width = static_cast<int>(mixing.to.columns);
  for (int x = 0; x < width; x += run_length) {
    const auto own = [&](const float* line) { return load_repeating(line, columns, x + mixing.own_start); };
    const auto mirrored = [&](const float* line) {
      return reversed(load_repeating(line, columns, mixing.mirrored_start - x - (run_length - 1)));
    };
    store_within(mixing.to.line(slice, mix.line), width, x, mixing.value(mix, slice, own, mirrored));
  }
}

}  // namespace

template <>
constinit const AlignmentKernels Target::table<AlignmentKernels>{align_views, mix_line};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
