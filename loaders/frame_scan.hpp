#pragma once

#include "loaders/description.hpp"
#include "loaders/flat_runs.hpp"
#include "loaders/frames.hpp"

namespace sinoflow {

struct ScanParts {
  std::unique_ptr<Frames> projections;
  /// Null where there are none. They have the same crop as the projections.
  std::unique_ptr<Frames> darks;
  std::unique_ptr<Frames> flats;
  /// Empty where the flats are not stored among the projections, and so count as one run.
  FlatRuns flat_runs;
  Crop crop;
  std::optional<Excerpt> excerpt;
  /// In radians.
  std::vector<double> angles;
  std::vector<std::string> warnings;
  ScanDescription description;
};

std::unique_ptr<Scan> scan_from(ScanParts parts);

}  // namespace sinoflow
