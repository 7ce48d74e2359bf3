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
  std::shared_ptr<const Frames> projections;
  /// Null where there are none. They have the same crop as the projections.
  std::shared_ptr<const Frames> darks;
  std::shared_ptr<const Frames> flats;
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
  // As in `Volume`.
  bool is_logarithmic = false;
  Appearance appearance = Appearance::counts;
  Binning binning;
  Placement placement;
  Quantity quantity;
  /// In radians.
  std::vector<double> angles;
  Acquisition acquisition;
  std::vector<std::string> warnings;
  /// As `ScanLayout::notes`.
  std::vector<std::string> notes;
  ScanDescription description;
  /// Of the files that it is read from.
  InputStamps stamps;
};

/// Notes the unit in which the angles are read.
void describe_unit(const RecordedAngles& recorded, std::span<const Key> keys, ScanParts& parts);

/// Averages `factor` x `factor` pixels of all frames, and so many slices of a volume too.
void apply_binning(std::size_t factor, ScanParts& parts);

std::unique_ptr<Scan> scan_from(ScanParts parts);

}  // namespace sinoflow::loaders
