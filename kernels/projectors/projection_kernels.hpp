#pragma once

#include "kernels/projectors/crossings.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
