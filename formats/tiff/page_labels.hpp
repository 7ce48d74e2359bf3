#pragma once

#include <array>
#include <optional>
#include <string>

#include "formats/arrays/volume_marks.hpp"

namespace sinoflow::inline formats::tiff {

/// What a page says of its pixels besides their type.
struct PageLabels {
  /// For the pages of `volume` in that pattern, of which a file has so many.
  static PageLabels of(const Volume& volume, Pattern pattern, std::size_t pages) {
    PageLabels labels{.description = imagej_text(volume, pattern, pages)};
    if (const Placement& placement = volume.placement; volume.is_reconstructed && placement.pixel_size)
      labels.pixel_size = {placement.voxel_size(2),
                           placement.voxel_size(pattern == Pattern::sinogram ? 0 : 1)};
    return labels;
  }

  /// Their width and height, in micrometres.
  std::optional<std::array<double, 2>> pixel_size;
  std::string description;
};

}  // namespace sinoflow::inline formats::tiff
