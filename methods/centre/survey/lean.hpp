#pragma once

#include "methods/centre/survey/opposite_views.hpp"

namespace sinoflow::methods {

/// By how many rows for each column the band would have to rise to lie at right angles to the axis. Where it
/// does not, a view and its opposite show different heights of the sample, the more so the further from the
/// axis. `slopes` is how the sinogram changes from one row to the next.
Estimate measure_lean(const MirrorMatch& match, const EdgePyramid& edges, Sinogram slopes);

}  // namespace sinoflow::methods
