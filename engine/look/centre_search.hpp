#pragma once

#include "engine/job/observer.hpp"
#include "engine/job/request.hpp"
#include "engine/look/axis_finding.hpp"
#include "engine/look/picture_file.hpp"
#include "runtime/core/scan.hpp"

namespace sinoflow {

/// Measures the axis in a few rows, and writes slices about it to `sheet`. The observer hears only of
/// progress.
AxisFinding find_axis(const Request& request, const Scan& scan, const PictureFile& sheet, Observer& observer,
                      const std::stop_token& stop);

}  // namespace sinoflow
