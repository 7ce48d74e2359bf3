#pragma once

#include <vector>

#include "runtime/core/volume.hpp"

namespace sinoflow::methods {

/// The views in an order in which each resembles the next. That is the file's own if its steps are about as
/// small as any order's, as they are in a scan there and back.
std::vector<int> order_of_views(const Volume& volume);

/// From one view to another by the shorter way, in radians. 0 where the volume has no angle for each view.
double turn_between(const Volume& volume, std::size_t from, std::size_t to);

}  // namespace sinoflow::methods
