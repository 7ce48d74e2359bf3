#pragma once

#include <vector>

#include "runtime/core/angles.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::engine {

/// The runs of views that each cover `period`, in the order in which they were taken. The stage may go on,
/// turn back, or jump between them. Views that make no whole run are left out.
std::vector<Range> cut_into_turns(const Angles& angles, double period);

}  // namespace sinoflow::engine
