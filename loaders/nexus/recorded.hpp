#pragma once

// What NXtomo and DXchange files record about their frames, as ESRF's tomoscan and APS's dxchange read it.

#include "loaders/frames/corrected_stack.hpp"
#include "loaders/frames/exposures.hpp"
#include "loaders/nexus/conventions.hpp"

namespace sinoflow::loaders {

/// Of one array of frames.
struct Recorded {
  /// Nothing where the file does not say.
  std::optional<Flips> flips;
  /// As `PixelCorrections::mask`.
  std::shared_ptr<const std::vector<bool>> mask;
  ExposureFactor count_time;
  ExposureFactor ring_current;
};

/// For the array `frames`, of this shape, and its NXtomo entry, if any. `ignored` is as in `LoaderOptions`.
Recorded read_recorded(const Hierarchy& file, const std::string& frames, const std::string& entry,
                       Shape shape, const std::vector<std::string>& ignored);

/// Those of `recorded`, and those that the array's own type and attributes call for.
PixelCorrections corrections_of(const StoredArray& array, const Recorded& recorded);

/// All values of a list, with its `scale_factor` and `add_offset` applied.
std::vector<double> unpacked_numbers(const StoredArray& array);

/// Empty where it names none.
std::string units_of(const StoredArray& array);

/// The number that the first of these arrays holds, once or for each frame.
std::optional<ScanDescription::Quantity> quantity_in(const Hierarchy& file, const std::string& group,
                                                     const std::vector<std::string>& candidates);

/// Sets the pixel size, the distance and the energy, where the scan's convention records them as numbers.
void describe_instrument(const Hierarchy& file, const ScanPaths& paths, ScanDescription& description);

}  // namespace sinoflow::loaders
