#include "loaders/frames/appearance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "loaders/frames/picked_frames.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/thinning.hpp"
#include "runtime/core/error.hpp"
#include "runtime/method/line_loops.hpp"

namespace sinoflow::loaders {
namespace {

std::vector<std::size_t> spread_over(std::size_t length, std::size_t most) {
  std::vector<std::size_t> places = indices_of({0, std::min(length, most)});
  for (std::size_t& place : places) place = (2 * place + 1) * length / (2 * places.size());
  return places;
}

/// Of the finite values in some columns of all lines.
struct Band {
  Band(std::span<const float> lines, std::size_t width, Range columns) {
    double count = 0;
    for (std::size_t start = 0; start < lines.size(); start += width) {
      for (const float value : lines.subspan(start + columns.begin, columns.size())) {
        if (!std::isfinite(value)) continue;
        ++count;
        mean += value;
        most = std::max<double>(most, value);
        share_up_to_0 += value <= 0 ? 1 : 0;
        share_near_1 += std::abs(value - 1) < 0.04 ? 1 : 0;
      }
    }
    for (double* const sum : {&mean, &share_up_to_0, &share_near_1}) *sum /= std::max(count, 1.0);
  }

  double mean = 0;
  double most = 0;
  double share_up_to_0 = 0;
  double share_near_1 = 0;
};

// Air is at an edge. It is the brightest of a transmission, and the 0 of line integrals.
Appearance appearance_of(std::span<const float> lines, std::size_t width) {
  constexpr double thickest_sample = 20;
  const std::size_t rim = std::max<std::size_t>(width / 32, 1);
  Band low(lines, width, {0, rim});
  Band high(lines, width, {width - rim, width});
  if (high.mean < low.mean) std::swap(low, high);
  const Band all(lines, width, {0, width});
  const Band middle(lines, width, {width / 4, width - width / 4});
  const bool has_edge_at_0 = std::abs(low.mean) < 0.03 * all.most && std::abs(low.mean) < 0.2 * middle.mean;
  const bool has_dark_edges = high.mean < 0.8 * middle.mean;
  if (high.share_near_1 > 0.5 || (!has_edge_at_0 && !has_dark_edges)) return Appearance::counts;
  // Slits and padding darken the edges too. Beside them the air of a transmission is near 1, and that of
  // counts far above it.
  if (all.most < 1.3 && all.share_near_1 > 0.15) return Appearance::unclear;
  if (all.most > thickest_sample)
    return has_edge_at_0 && low.share_up_to_0 > 0.25 ? Appearance::unclear : Appearance::counts;
  return has_edge_at_0 && (has_dark_edges || low.share_up_to_0 > 0.25) ? Appearance::line_integrals
                                                                       : Appearance::unclear;
}

Appearance look_at(const FrameStack& stack, const std::vector<std::size_t>& projections) {
  const Shape stored = stack.shape();
  const std::vector<std::size_t> frames = at_places(projections, spread_over(projections.size(), 6));
  const std::unique_ptr<Frames> whole = stack.select(frames, {{0, stored.rows}, {0, stored.columns}});
  const std::unique_ptr<Frames> few =
      picked_from(*whole, indices_of({0, frames.size()}), spread_over(stored.rows, 5));
  const Shape shape = few->layout().shape;
  const IoPool::Membership none(nullptr);
  MemoryBudget budget(few->layout().staging.total({}));
  Workers alone(1);
  const DType dtype = few->layout().dtype;
  std::vector<float> stored_lines(shape.voxels());
  const Bytes line = shape.columns * size_of(dtype);
  few->open(budget, alone)
      ->read({reinterpret_cast<std::byte*>(stored_lines.data()),
              {0, shape.angles},
              {0, shape.rows},
              shape.rows * line,
              line});
  std::vector<float> lines(shape.voxels());
  convert_to_float(stored_lines.data(), dtype, lines.data(), lines.size());
  const Appearance appearance = appearance_of(lines, shape.columns);
  // Integers of line integrals have a scale that nothing tells.
  return dtype != DType::f32 && appearance == Appearance::line_integrals ? Appearance::unclear : appearance;
}

}  // namespace

void judge_values(const FrameStack& stack, const std::vector<std::size_t>& projections,
                  const LoaderOptions& options, ScanParts& parts) {
  constexpr std::size_t least_columns = 16;
  if (options.line_integrals) {
    if (*options.line_integrals) parts.appearance = Appearance::line_integrals;
    parts.is_logarithmic = *options.line_integrals;
  } else if (!parts.flats && !parts.flat_level && !parts.darks && stack.shape().columns >= least_columns) {
    try {
      parts.appearance = look_at(stack, projections);
    } catch (const Error&) {
      return;  // The run reports it, if it needs those pixels.
    }
  }
}

}  // namespace sinoflow::loaders
