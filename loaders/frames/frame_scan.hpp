#pragma once

#include "formats/storage/inputs.hpp"
#include "loaders/frames/angles.hpp"
#include "loaders/frames/description.hpp"
#include "loaders/frames/exposures.hpp"
#include "loaders/frames/flat_runs.hpp"
#include "loaders/frames/frames.hpp"
#include "loaders/frames/written_frames.hpp"

namespace sinoflow::loaders {

struct ScanParts {
  std::unique_ptr<Frames> projections;
  /// Null where there are none. They have the same crop as the projections.
  std::unique_ptr<Frames> darks;
  std::unique_ptr<Frames> flats;
  /// Of every pixel, where there are no such frames. Without them the dark is 0, and there is no flat.
  float dark_level = 0;
  std::optional<float> flat_level;
  /// Where there are flats, or a level for them.
  std::shared_ptr<RowRecord> rows;
  Exposures exposures;
  /// As `ScanLayout::corrections`.
  std::vector<std::string> corrections;
  /// Empty where the flats are not stored among the projections, and so count as one run.
  FlatRuns flat_runs;
  Crop crop;
  std::optional<Excerpt> excerpt;
  /// As `Volume::is_reconstructed`.
  bool are_slices = false;
  /// In radians.
  std::vector<double> angles;
  Acquisition acquisition;
  std::vector<std::string> warnings;
  ScanDescription description;
  /// Of the files that it is read from.
  InputStamps stamps;
};

/// Notes the unit in which the angles are read.
void describe_unit(const RecordedAngles& recorded, std::span<const Key> keys, ScanParts& parts);

std::unique_ptr<Scan> scan_from(ScanParts parts);

}  // namespace sinoflow::loaders
