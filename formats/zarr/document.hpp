#pragma once

#include <map>
#include <string_view>

#include "runtime/core/value.hpp"

namespace sinoflow::inline formats::zarr {

constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t most_json_values = 100'000;

/// Reads JSON as Python writes it: `NaN` and `Infinity` are numbers. An integer beyond int64 becomes the text
/// of its digits, so that nothing is lost. A group's `consolidated_metadata` only repeats what its children
/// say, and is left out. An `Error` gives the line and the cause.
Value parse_document(std::string_view text);

using Members = std::map<std::string, std::string_view>;

/// The texts of an object's members, which may hold any number of values. None for an empty text, or any
/// other value.
Members members_of(std::string_view text);

}  // namespace sinoflow::inline formats::zarr
