#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "methods/centre/survey/statistics.hpp"
#include "runtime/core/acquisition.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

/// The axis as one band of rows shows it.
struct RowAxis {
  std::size_t row = 0;
  Estimate column;
  /// The tangent of the tilt, from this band alone.
  Estimate slope;
  /// Of the opposite views.
  double correlation = 0;
  /// Its column rests on the centres of mass alone, or on views that match less well than they should.
  bool is_unchecked = false;
  /// Its shadow ends within the view.
  bool is_enclosed = false;
  /// Why it does not count. Empty where it does.
  std::string rejection;
};

/// The straight axis through the rows that agree.
struct AxisLine {
  enum class Confidence : std::uint8_t { unsure, likely, sure };

  Confidence confidence = Confidence::unsure;
  /// In the middle row of the detector, as `reconstruct` takes it. Both uncertainties are two standard
  /// errors.
  double centre = 0;
  double uncertainty = HUGE_VAL;
  /// In degrees. Nothing where the rows lie too close together.
  std::optional<double> tilt;
  double tilt_uncertainty = 0;
  /// The tilt was given, or it is significant and large enough to matter. Otherwise the centre is the mean of
  /// the rows.
  bool is_tilted = false;

  bool is_found() const { return confidence != Confidence::unsure; }
  RotationAxis axis() const { return {centre, is_tilted ? tilt.value_or(0) : 0}; }
};

/// It rejects the rows that lie off the line. Where it is unsure, the rest is its best guess.
AxisLine fit_axis(std::vector<RowAxis>& rows, const Shape& detector, std::optional<double> given_tilt);

}  // namespace sinoflow::methods
