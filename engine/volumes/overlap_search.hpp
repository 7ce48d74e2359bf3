#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "runtime/core/geometry.hpp"

// How two volumes of a vertical series fit each other. An offset is the slice of the first volume at which
// the second starts.

namespace sinoflow::engine {

/// A volume with each slice reduced to a few means.
struct CoarseVolume {
  static constexpr std::size_t most_cells = 32 * 32;

  std::size_t slices = 0;
  std::size_t cells = 0;
  std::span<float> means;

  std::span<float> slice(std::size_t index) const { return means.subspan(index * cells, cells); }
};

struct PlaneShift {
  std::ptrdiff_t y = 0;
  std::ptrdiff_t x = 0;
};

/// Fills `cells` from the square within a shifted slice's circle, which no mask reaches. Returns how many
/// there are.
std::size_t reduce_slice(std::span<const float> slice, Shape volume, PlaneShift shift,
                         std::span<float> cells);

/// Whether those slices change from one to the next in a way that noise does not.
bool shows_detail(const CoarseVolume& volume, Range slices);

inline constexpr std::ptrdiff_t least_overlap = 3;

struct OffsetRange {
  std::ptrdiff_t first = 0;
  std::ptrdiff_t last = 0;
};

/// The slices of a volume of `first` that one of `second` covers.
Range overlap_at(std::ptrdiff_t offset, std::size_t first, std::size_t second);

struct OverlapMatch {
  std::ptrdiff_t offset = 0;
  /// Of what changes from slice to slice.
  double correlation = 0;
};

/// The offset within `ranges` at which the slices change alike, if one stands out.
std::optional<OverlapMatch> best_offset(const CoarseVolume& first, const CoarseVolume& second,
                                        OffsetRange range);

/// What brings the second volume's values to the first's.
struct LevelMatch {
  double gain = 1;
  double offset = 0;
  /// Of all that the slices show.
  double correlation = 0;
};

LevelMatch match_levels(const CoarseVolume& first, const CoarseVolume& second, std::ptrdiff_t offset);

/// What moves one slice onto another, where that fits clearly better than leaving it.
PlaneShift shift_between(std::span<const float> first, std::span<const float> second, Shape volume);

}  // namespace sinoflow::engine
