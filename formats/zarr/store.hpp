// The folders of groups and arrays. `version` is 2 or 3.
#pragma once

#include <filesystem>
#include <optional>

#include "formats/zarr/metadata.hpp"

namespace sinoflow::inline formats::zarr {

/// Whether it holds a group or an array, be it one that we cannot read.
bool is_node(const std::filesystem::path& folder, int version);
/// The same, of either version.
inline bool is_store(const std::filesystem::path& path) { return is_node(path, 3) || is_node(path, 2); }

/// Nothing where it holds neither. Refuses one that we cannot read.
std::optional<Node> read_node(const std::filesystem::path& folder, int version);

/// The names in a group, in order. None where `folder` is no group.
std::vector<std::string> children_of(const std::filesystem::path& folder, int version);

}  // namespace sinoflow::inline formats::zarr
