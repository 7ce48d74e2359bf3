#include "methods/centre/seam_scorer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "kernels/simd/dispatch.hpp"
#include "methods/centre/smoothing.hpp"

namespace sinoflow::methods {
namespace {

using std::numbers::pi;

std::size_t groups_of(std::size_t rows) { return divide_up(rows + 1, fft_lanes()); }

std::size_t group_stride(std::size_t columns) { return round_up(columns, 2 * fft_lanes()); }

std::size_t spectrum_floats(std::size_t rows, std::size_t columns) {
  return groups_of(rows) * group_stride(columns) * 2 * fft_lanes();
}

/// Twice an axis, and its place among the caller's.
struct Doubled {
  double fraction;
  std::size_t whole;
  std::size_t index;
};

/// Sorted so that the axes of a run follow each other.
std::vector<Doubled> in_runs(std::span<const double> axes) {
  constexpr double grid = 0x1p20;  // Steps such as 0.1 leave rounding errors, which must not part a run.
  std::vector<Doubled> sorted;
  for (const double axis : axes) {
    const double twice = std::round(2 * axis * grid) / grid;
    sorted.push_back({twice - std::floor(twice), static_cast<std::size_t>(twice), sorted.size()});
  }
  std::ranges::sort(sorted, {}, [](const Doubled& axis) { return std::tuple(axis.fraction, axis.whole); });
  return sorted;
}

bool share_a_run(const Doubled& first, const Doubled& later, std::size_t columns) {
  const bool same_side = (first.whole + 1 < columns) == (later.whole + 1 < columns);
  return later.fraction == first.fraction && later.whole - first.whole < longest_axis_run &&
         (same_side || first.fraction == 0);
}

}  // namespace

// Upstream's wedge is one bin off centre, and its results depend on that.
double Wedge::reach(double v, std::size_t rows) const {
  const auto n = static_cast<double>(rows);
  if (std::abs(v + 1) <= static_cast<double>(std::min(drop, divide_up(rows, 10)))) return 0;
  return std::abs(std::ceil((v + 1) * (2 * n - 1) / (2 * pi * n * ratio)));
}

Footprint SeamScorer::footprint(std::size_t rows, std::size_t columns, const Scale& scale) {
  const std::size_t n = rows / scale.angles.bin;
  const std::size_t w = columns / scale.columns.bin;
  return {.shared = bytes_for<float>(n * w) + bytes_for<float>(spectrum_floats(n, w)) +
                    fft_table_bytes(2 * n) + fft_table_bytes(w) + bytes_for<Phasor>(w) +
                    bytes_for<double>(groups_of(n) * longest_axis_run),
          .per_worker =
              std::max({smoothing_worker_bytes(columns, scale), bytes_for<float>(fft_buffer_floats(2 * n)),
                        2 * bytes_for<float>(fft_buffer_floats(w))})};
}

void SeamScorer::set_scale(const Scale& scale) {
  Arena arena = context_.scratch;  // A copy: each scale takes the place of the last.
  const Plane plane = smoothed(sinogram_, scale, arena, context_);
  const std::size_t columns = plane.columns;
  rows_ = plane.rows;
  shares_ = arena.take<double>(groups_of(rows_) * longest_axis_run);
  const std::span<Phasor> roots = arena.take<Phasor>(columns);
  for (std::size_t k = 0; k < columns; ++k) {
    const double angle = -2 * pi * static_cast<double>(k) / static_cast<double>(columns);
    roots[k] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
  }
  spectrum_ = {.values = arena.take<float>(spectrum_floats(rows_, columns)).data(),
               .columns = columns,
               .group_stride = group_stride(columns),
               .along_angles = make_fft_plan(2 * rows_, arena),
               .along_columns = make_fft_plan(columns, arena),
               .roots = roots.data()};

  // A constant changes no score, but the large one of raw counts would cost precision.
  const auto level = static_cast<float>(std::accumulate(plane.values, plane.values + columns, 0.0) /
                                        static_cast<double>(columns));
  const std::size_t buffer_floats = fft_buffer_floats(2 * rows_);
  context_.for_each(divide_up(columns, 2 * fft_lanes()), [&](std::size_t strip, Worker& worker) {
    active_kernels<CentreKernels>().transform_strip(plane, level, strip, spectrum_,
                                                    worker.scratch.take<float>(buffer_floats).data());
  });
}

std::vector<double> SeamScorer::scores(std::span<const double> axes) {
  const std::vector<Doubled> sorted = in_runs(axes);
  std::vector<double> result(axes.size());
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if_not(first, sorted.end(), [&](const Doubled& later) {
      return share_a_run(*first, later, spectrum_.columns);
    });
    const AxisRun run{first->whole, first->fraction, std::prev(end)->whole - first->whole + 1};
    const std::vector<double> of_run = scores(run);
    for (; first != end; ++first) result[first->index] = of_run[first->whole - run.first];
  }
  return result;
}

std::vector<double> SeamScorer::scores(const AxisRun& run) {
  const std::size_t groups = groups_of(rows_);
  const std::size_t buffer_floats = fft_buffer_floats(spectrum_.columns);
  context_.for_each(groups, [&](std::size_t group, Worker& worker) {
    float* const moving = worker.scratch.take<float>(buffer_floats).data();
    float* const fixed = worker.scratch.take<float>(buffer_floats).data();
    active_kernels<CentreKernels>().score_group(spectrum_, bin_group(group), run, moving, fixed,
                                                &shares_[group * run.count]);
  });
  std::vector<double> totals(run.count);
  for (std::size_t group = 0; group < groups; ++group) {
    for (std::size_t k = 0; k < run.count; ++k) totals[k] += shares_[group * run.count + k] / 2;
  }
  return totals;
}

BinGroup SeamScorer::bin_group(std::size_t index) const {
  const std::size_t lanes = fft_lanes();
  const auto reach = [&](double v) {
    return static_cast<float>(std::min(wedge_.reach(v, rows_), static_cast<double>(spectrum_.columns)));
  };
  BinGroup group{.index = index};
  for (std::size_t lane = 0; lane < lanes && index * lanes + lane <= rows_; ++lane) {
    const std::size_t bin = index * lanes + lane;
    const auto v = static_cast<double>(bin);
    // Bins 0 and n are their own negatives, and the frequency of the second counts as -n.
    if (bin < rows_) group.reach[lane] = reach(v);
    if (bin > 0) group.negative_reach[lane] = reach(-v);
    group.turn_re[lane] = static_cast<float>(std::cos(pi * v / static_cast<double>(rows_)));
    group.turn_im[lane] = static_cast<float>(std::sin(pi * v / static_cast<double>(rows_)));
  }
  return group;
}

}  // namespace sinoflow::methods
