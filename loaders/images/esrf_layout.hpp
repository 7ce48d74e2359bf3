#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/images/listing.hpp"

namespace sinoflow::loaders {

/// What the .info file beside a series of EDF files says, as ESRF's fasttomo wrote them.
struct EsrfLayout {
  /// Nothing for a folder without one. Otherwise it leaves in `files` only what belongs to the scan: no views
  /// that were taken for alignment, and no flats or darks beside their own means.
  static std::optional<EsrfLayout> of(const std::filesystem::path& folder, ScanFiles& files);

  /// One for each projection's file.
  RecordedAngles angles;
  /// The projections that the scan should have.
  std::size_t planned = 0;
  /// For each flat, the projection before which it was taken.
  std::vector<std::size_t> flat_places;
  /// The exposures that `darkend0000.edf` is the sum of.
  std::optional<double> summed_darks;
  /// In micrometres, millimetres and keV.
  std::optional<double> pixel_size;
  std::optional<double> distance;
  std::optional<double> energy;

  void describe(ScanParts& parts) const;
};

}  // namespace sinoflow::loaders
