#pragma once

#include "cli/options.hpp"
#include "engine/look/axis_finding.hpp"
#include "engine/look/picture_file.hpp"
#include "runtime/core/scan.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow {

/// Measures the axis in a few rows, and writes slices about it to `sheet`. Progress goes to `console`, unless
/// that is null.
AxisFinding find_axis(const JobOptions& options, const Scan& scan, const PictureFile& sheet,
                      RunObserver* console);

}  // namespace sinoflow
