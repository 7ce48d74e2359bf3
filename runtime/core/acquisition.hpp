#pragma once

#include <cmath>
#include <memory>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

namespace sinoflow::inline runtime {

inline constexpr double one_degree = std::numbers::pi / 180;
inline constexpr double degrees_in_radian = 180 / std::numbers::pi;
/// A photon's energy times its wavelength.
inline constexpr double kev_times_micrometres = 1.23984193e-3;

/// The rotation axis, as the detector sees it once each view is moved back by its shift.
struct RotationAxis {
  /// In the middle row of the preview, `Volume::rows_in_preview() / 2`.
  double column = 0;
  /// In degrees. Positive where the column grows with the row.
  double tilt = 0;

  double column_at(double rows_below_middle) const {
    return column + std::tan(tilt * one_degree) * rows_below_middle;
  }
};

/// How the projections were taken, besides their angles.
struct Acquisition {
  /// As the scan records them: in micrometres at the sample and before binning, in metres, and in keV.
  std::optional<double> pixel_size;
  std::optional<double> distance;
  std::optional<double> energy;
  /// For each view, the recorded move of the axis and the sample towards higher columns, in pixels. Null
  /// where nothing moves.
  std::shared_ptr<const std::vector<double>> shifts;
  /// The recorded travel along the axis, in rows.
  double travel = 0;
  /// Why the shifts and the travel are not known, where the scan records a translation that varies.
  std::string translation_fault;
  /// Known from our own finder on, even while planning.
  std::optional<RotationAxis> axis;
};

}  // namespace sinoflow::inline runtime
