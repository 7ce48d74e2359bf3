#pragma once

#include <optional>
#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow::inline runtime {

/// Indented, with maps in their own order. Bytes that are not UTF-8 become the replacement character.
std::string to_json(const Value& value);

/// The same, but what is short, or lies deeper than `levels`, stays on one line.
std::string to_json(const Value& value, std::size_t levels);

/// For what we have written ourselves. Nothing where `text` is not JSON, or is nested deeper than that.
std::optional<Value> from_json(std::string_view text);

}  // namespace sinoflow::inline runtime
