#pragma once

#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow {

/// Indented, with maps in their own order. Bytes that are not UTF-8 become the replacement character.
std::string to_json(const Value& value);

/// The same, but what is short, or lies deeper than `levels`, stays on one line.
std::string to_json(const Value& value, std::size_t levels);

}  // namespace sinoflow
