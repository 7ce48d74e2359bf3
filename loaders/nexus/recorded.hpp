#pragma once

// What NXtomo and DXchange files record about their frames, as ESRF's tomoscan and APS's dxchange read it.

#include "loaders/frames/corrected_stack.hpp"
#include "loaders/frames/exposures.hpp"
#include "loaders/nexus/conventions.hpp"

namespace sinoflow::loaders {

/// A longer list is not read, unless the scan has as many frames.
inline constexpr std::size_t longest_recorded_list = 1U << 16U;

/// McStas's have the beam along z and y up; ESRF's older ones, x and z.
enum class Axes : std::uint8_t { mcstas, esrf };

/// Nothing where the NXtomo entry does not say. NeXus then means McStas's.
std::optional<Axes> axes_of(const Hierarchy& file, const std::string& entry);

/// Of ESRF's layout, which only its writers give. They have given it as text too.
std::optional<double> esrf_version(const Hierarchy& file, const std::string& entry);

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

}  // namespace sinoflow::loaders
