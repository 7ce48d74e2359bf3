// When a scan counts as a full turn, and what an offset axis means for one.
#pragma once

#include <optional>

#include "kernels/projectors/angle_weights.hpp"

namespace sinoflow::methods {

/// How `angles` cover `period`, on a detector of so many columns.
AngleCoverage coverage_of(const Angles& angles, double period, std::size_t columns);

/// The angles go all round the circle, in any order, but for a gap of less than 30 degrees.
bool turns_fully(const Angles& angles, std::size_t columns);

/// The axis is so far off the middle that a full turn sees a part of the sample from one side only.
bool is_offset(double axis, std::size_t columns);

/// The side of a slice that shows all that an offset full turn sees. Empty for any other scan.
std::optional<std::size_t> size_for_offset_axis(const Angles& angles, std::size_t columns, double axis);

}  // namespace sinoflow::methods
