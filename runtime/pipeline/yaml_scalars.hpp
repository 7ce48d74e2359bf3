#pragma once

#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow {

/// What text without quotes means in YAML 1.1. Beyond that, `None` is null, and `1e-3` and `-.5` are numbers.
/// `010` and `1:30` stay text, and so are refused where a number is wanted: few mean them in base 8 or 60.
Value resolve_plain_scalar(const std::string& text);

}  // namespace sinoflow
