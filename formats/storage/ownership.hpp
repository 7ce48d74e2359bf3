// Telling what we have written from what others have, before an output is replaced.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// Up to 64 KiB. Empty for what is no regular file.
std::string start_of_file(const std::filesystem::path& path);

/// Whether writing to `path` would lose a file that does not have `mark` near its start.
bool is_foreign_file(const std::filesystem::path& path, std::string_view mark);

/// Does nothing where there is no such folder. Throws Error for one that cannot be listed, and so not
/// replaced.
void for_each_entry(const std::filesystem::path& folder,
                    FunctionRef<void(const std::filesystem::directory_entry&)> visit);

}  // namespace sinoflow::inline formats
