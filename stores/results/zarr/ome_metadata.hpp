#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/value.hpp"

namespace sinoflow {

inline std::vector<std::string> ome_axis_names() { return {"z", "y", "x"}; }

/// The attributes of an OME-Zarr image whose levels are the arrays "0", "1" and so on: version 0.5 in Zarr 3,
/// and 0.4 in Zarr 2. The pixel size is in micrometres; without one, the axes have no unit.
Value::Map ome_attributes(const std::string& name, int zarr_format, std::size_t levels,
                          std::optional<double> pixel_size);

}  // namespace sinoflow
