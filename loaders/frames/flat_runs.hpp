#pragma once

#include "loaders/frames/keys.hpp"

namespace sinoflow::loaders {

/// Each run is an image that stays in memory, so beyond this many, neighbouring ones are joined.
inline constexpr std::size_t most_flat_runs = 16;

/// The flats of a scan, in runs that have projections between them.
struct FlatRuns {
  /// Counted among the loaded flats.
  std::vector<Range> runs;
  /// As `References::moments`: one for each loaded projection, where there are several runs.
  std::vector<float> moments;
};

/// `flats` and `projections` are the loaded ones of the frames that have `keys`, at least one of each. Time
/// is the order of the frames. Of the runs before and after the projections, only the nearest count.
FlatRuns runs_of_flats(std::span<const std::size_t> flats, std::span<const std::size_t> projections,
                       std::span<const Key> keys);

/// The same, where flats are stored apart from the `stored` projections: each was taken before the one that
/// `places` gives, which ascend.
FlatRuns runs_of_flats(std::span<const std::size_t> places, std::span<const std::size_t> projections,
                       std::size_t stored);

}  // namespace sinoflow::loaders
