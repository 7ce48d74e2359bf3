#pragma once

namespace sinoflow {

/// How the darks and the flats are made into images.
struct Averaging {
  /// Each pixel's median, in place of its mean.
  bool by_median = false;
  /// An image for each of `Volume::flat_runs`, in place of one for all flats.
  bool by_run = false;
  /// Above the dark, the flats are scaled to the exposure that `References::gains` bring the projections to.
  bool at_one_exposure = false;

  bool operator==(const Averaging&) const = default;
};

}  // namespace sinoflow
