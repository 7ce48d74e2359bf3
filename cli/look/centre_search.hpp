#pragma once

#include "cli/look/axis_finding.hpp"
#include "cli/look/picture_file.hpp"
#include "cli/options.hpp"
#include "runtime/core/scan.hpp"
#include "runtime/run/journal.hpp"

namespace sinoflow {

/// Measures the axis in a few rows, and writes slices about it to `sheet`. Progress goes to `console`, unless
/// that is null.
AxisFinding find_axis(const JobOptions& options, const Scan& scan, const PictureFile& sheet,
                      Journal* console);

}  // namespace sinoflow
