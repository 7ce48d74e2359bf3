#pragma once

#include "loaders/description.hpp"
#include "loaders/frames.hpp"

namespace sinoflow {

struct ScanParts {
  std::unique_ptr<Frames> projections;
  /// Null where there are none. They have the same crop as the projections.
  std::unique_ptr<Frames> darks;
  std::unique_ptr<Frames> flats;
  Crop crop;
  /// In radians.
  std::vector<double> angles;
  std::vector<std::string> warnings;
  ScanDescription description;
};

std::unique_ptr<Scan> scan_from(ScanParts parts);

}  // namespace sinoflow
