#pragma once

// Where a file that another one names is looked for. The library also looks in the working folder, which may
// hold another scan's file of that name; we never do.

#include <filesystem>
#include <optional>
#include <string_view>

namespace sinoflow::inline formats::hdf5 {

enum class Link : std::uint8_t { external_link, virtual_source, external_storage };

/// The file that `holder` means by `name`. A relative name counts from the folders in the library's
/// environment variable for such links, and then from the holder's. An absolute one that is not there is
/// tried by its last part, as for a scan that was copied home.
std::optional<std::filesystem::path> find_linked_file(const std::filesystem::path& holder,
                                                      const std::filesystem::path& name, Link link);

/// Whether the library may open a file by this name: it is absolute, or in one of those folders.
bool may_be_followed(std::string_view name);

}  // namespace sinoflow::inline formats::hdf5
