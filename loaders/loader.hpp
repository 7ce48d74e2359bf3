#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "runtime/core/scan.hpp"
#include "runtime/core/value.hpp"

// The loader step, `standard_tomo`.

namespace sinoflow {

/// Checks the step's parameters (a map, or null) without any file, and returns them with the defaults filled
/// in.
Value check_loader(const Value& parameters);

/// Reads and checks the scan's metadata, and no pixels. A subset given here overrides that of the parameters.
std::unique_ptr<Scan> open_scan(const std::filesystem::path& scan, const Value& parameters,
                                std::optional<Range> continuous_scan_subset);

}  // namespace sinoflow
