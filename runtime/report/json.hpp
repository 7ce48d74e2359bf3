#pragma once

#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow {

/// Indented, with maps in their own order. Bytes that are not UTF-8 become the replacement character.
std::string to_json(const Value& value);

}  // namespace sinoflow
