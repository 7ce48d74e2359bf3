#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::inline runtime {

// Reading small text files, such as those of /proc and /sys.

/// Empty where it is absent, cannot be read, is no regular file, or has over 16 MiB.
std::string read_small_file(const std::filesystem::path& file);

/// The pieces between separators, but for the empty ones.
std::vector<std::string_view> split_at(std::string_view text, char separator);

/// The whole number that `text` starts with, blanks aside. None for "max" and "-1", which mean no limit.
std::optional<std::uint64_t> leading_number(std::string_view text);

/// The same of an environment variable, if that is set.
std::optional<std::uint64_t> number_in_environment(const std::string& variable);

/// The number on the line "key 12" or "key: 12 kB" of `text`, the latter in bytes.
std::optional<std::uint64_t> keyed_number(std::string_view text, std::string_view key);

}  // namespace sinoflow::inline runtime
