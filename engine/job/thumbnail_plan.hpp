// What a run keeps of its data for the report's pictures.
#pragma once

#include <array>
#include <optional>

#include "runtime/plan/plan.hpp"

namespace sinoflow::engine {

/// The middle plane across each axis of a volume, and voxels from all over it.
enum class ThumbnailKind : std::uint8_t { middle_angle, middle_row, middle_column, scatter };

inline constexpr std::array scan_thumbnail_kinds{ThumbnailKind::middle_angle, ThumbnailKind::middle_row};
inline constexpr std::array result_thumbnail_kinds{ThumbnailKind::middle_row, ThumbnailKind::middle_angle,
                                                   ThumbnailKind::middle_column, ThumbnailKind::scatter};

/// The points that a thumbnail has along each axis of the volume.
Shape thumbnail_shape(ThumbnailKind kind, const Shape& volume);

/// The full-resolution crops of a reconstruction's slice, with a row for each.
Shape crops_shape(const Shape& volume);

/// A place at which a whole volume passes on the host anyway, so that sampling it changes no plan.
struct ThumbnailSite {
  std::size_t section = 0;
  /// That of an output stage. Without one, the end of the pass.
  std::optional<Output> output;
  /// The last step that has changed the data.
  std::size_t step = 0;
  /// Borrowed from the plan.
  const Volume* volume = nullptr;
};

/// The last that has a reconstruction in floats, or else the last of all. None where no step changes the
/// data.
std::optional<ThumbnailSite> result_site(const Plan& plan);

/// What the thumbnails and the crops hold, from the start of a run to its end.
Bytes thumbnail_bytes(const Plan& plan);

}  // namespace sinoflow::engine
