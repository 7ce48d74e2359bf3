// Joseph, IEEE Trans. Med. Imaging 1, 192 (1982): a ray steps through the rows or the columns of the image,
// whichever it crosses more steeply, and interpolates linearly within each.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/projectors/problem.hpp"

namespace sinoflow::inline kernels {

/// The ray of bin t crosses row or column n at `origin + t * per_bin + n * per_step`.
struct Crossings {
  double origin;
  /// Between 1 and the root of 2 in size, which is also the length of a step.
  double per_bin;
  /// At most 1 in size.
  double per_step;
  bool steps_through_columns;
};

/// For each line of the solver's sinograms.
inline std::vector<Crossings> crossings_table(const IterativeProblem& problem) {
  const SliceGeometry& grid = problem.grid;
  std::vector<Crossings> table;
  table.reserve(problem.all_lines().size());
  for (const double angle : problem.angles_of_lines()) {
    const double per_column = std::cos(angle);
    const double per_row = -std::sin(angle);
    const double corner = problem.padded_centre() - grid.axis_column * per_column - grid.axis_row * per_row;
    const bool through_columns = std::abs(per_row) > std::abs(per_column);
    const double within = through_columns ? per_row : per_column;
    const double between = through_columns ? per_column : per_row;
    table.push_back({-corner / within, 1 / within, -between / within, through_columns});
  }
  return table;
}

/// A task's part of a forward projection. The image is taken a *band* of steps at a time. Each *strip* of a
/// band has the rays that cross the band's middle within it, so no two strips add to the same bin.
struct ProjectionTile {
  static constexpr std::size_t band_steps = 64;
  static constexpr std::size_t strip_width = 128;
  /// How far a ray can stray from its strip within the band, with room for rounding.
  static constexpr std::size_t margin = band_steps / 2 + 2;
  /// It also spreads the steps evenly over the sets of the cache.
  static constexpr std::size_t pitch = strip_width + 2 * margin + 4;

  static constexpr std::size_t strips_across(std::size_t width) {
    return divide_up(width + 2 * margin, strip_width);
  }

  std::size_t band;
  std::size_t strip;
};

struct ProjectionKernels {
  std::size_t most_slices;

  std::size_t (*scratch_floats)(std::size_t slices);

  /// Adds a tile of up to `most_slices` images to their sinograms, which have a line for each of `crossings`.
  void (*project)(const ConstPlanes& images, ProjectionTile tile, const Crossings* crossings,
                  const Planes& sinograms, float* scratch);
};

}  // namespace sinoflow::inline kernels
