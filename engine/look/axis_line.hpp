#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sinoflow::engine {

/// The axis as one row shows it.
struct RowAxis {
  std::size_t row = 0;
  /// There is one, unless the row is rejected.
  std::optional<double> column;
  /// Of the opposite views.
  double correlation = 0;
  /// Why it does not count. Empty where it does.
  std::string rejection;
};

/// The straight axis through the rows that agree.
struct AxisLine {
  enum class Confidence : std::uint8_t { unsure, likely, sure };

  /// The rest holds unless it is unsure.
  Confidence confidence = Confidence::unsure;
  /// In the middle row of the detector, as `reconstruct` takes it. Both uncertainties are two standard
  /// errors.
  double centre = 0;
  double uncertainty = 0;
  /// In degrees, as `reconstruct` takes it. Nothing where the rows lie too close together.
  std::optional<double> tilt;
  double tilt_uncertainty = 0;
  /// The tilt is significant, and large enough to matter. Otherwise the centre is the mean of the rows.
  bool is_tilted = false;
};

/// For a detector of `height` x `width`. It rejects the rows that lie off the line.
AxisLine fit_axis(std::vector<RowAxis>& rows, std::size_t height, std::size_t width);

}  // namespace sinoflow::engine
