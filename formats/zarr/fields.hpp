// Typed access to the members of a metadata document. Each refusal names the member.
#pragma once

#include "formats/zarr/metadata.hpp"

namespace sinoflow::inline formats::zarr {

/// As a message quotes it: on one line, and cut short.
std::string shown(const Value& value);

const Value& field(const Value& map, std::string_view key);

const std::string& text_field(const Value& map, std::string_view key);
/// The index of the member among `words`, or `otherwise` where it is absent.
std::size_t choice_field(const Value& map, std::string_view key, const std::vector<std::string>& words,
                         std::optional<std::size_t> otherwise = std::nullopt);
/// From 1 to `largest_chunk`.
std::size_t count_field(const Value& map, std::string_view key);
/// A list of up to `most_axes` whole numbers, none of them negative.
Extent extent_field(const Value& map, std::string_view key);
/// Empty where it is absent.
const Value::List& list_field(const Value& map, std::string_view key);

}  // namespace sinoflow::inline formats::zarr
