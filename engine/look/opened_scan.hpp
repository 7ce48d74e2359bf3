#pragma once

#include "engine/job/memory_run.hpp"
#include "loaders/loader.hpp"

namespace sinoflow::engine {

/// The version of the keys of `inspect --json`.
inline constexpr int inspection_format_version = 1;

/// A scan as a run would load it, to look at.
class OpenedScan {
 public:
  /// With the `parameters` of a loader step.
  OpenedScan(const loaders::ScanInput& input, const Value& parameters);

  /// What `inspect --json` prints.
  const Value& description() const { return description_; }
  const Volume& volume() const { return scan_->layout().volume; }

  /// One projection or sinogram, uncorrected.
  HeldVolume slice(Pattern pattern, std::size_t index) const;
  /// A sinogram of no more than `most_views`, evenly spread. Compressed frames are decoded whole for it.
  HeldVolume thinned_sinogram(std::size_t row, std::size_t most_views) const;

 private:
  std::unique_ptr<Scan> scan_;
  Value description_;
};

}  // namespace sinoflow::engine
