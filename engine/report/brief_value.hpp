#pragma once

#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow::engine {

/// For people: four significant digits, but a place on the detector to a hundredth of a pixel, and only the
/// start of a long list.
std::string in_brief(const Value& value);

}  // namespace sinoflow::engine
