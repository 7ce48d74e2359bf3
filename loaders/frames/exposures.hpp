#pragma once

// Counts above the dark are in proportion to the count time and to the ring current. Their product is a
// frame's exposure.

#include <span>
#include <string>
#include <vector>

namespace sinoflow::loaders {

/// One of those two.
struct ExposureFactor {
  /// For messages.
  std::string source;
  /// In seconds or amperes: one for each stored frame, or one for all. Empty where it is not recorded.
  std::vector<double> values;
  /// Why they cannot be matched with the frames.
  std::string fault;

  /// Those of some of `count` stored frames.
  ExposureFactor of(std::span<const std::size_t> frames, std::size_t count) const;
};

/// Of the loaded projections and flats, relative to the mean of the projections.
struct Exposures {
  /// Both are empty where all are the same.
  std::vector<double> projections;
  std::vector<double> flats;
  /// Why a recorded factor cannot be used.
  std::string fault;

  /// The factor of flats that have none is that of the mean projection. Returns whether it varies.
  bool multiply(const ExposureFactor& of_projections, std::size_t projection_count,
                const ExposureFactor& of_flats, std::size_t flat_count);

  /// Of the largest to the smallest. It is infinite where there is a fault.
  double ratio() const;
};

}  // namespace sinoflow::loaders
