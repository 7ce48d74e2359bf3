// The files that this process has opened to read a scan, through whatever links. No result may replace one.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace sinoflow {

void note_input(const std::filesystem::path& file);

std::vector<std::filesystem::path> all_inputs();

/// An input that is `place`, or lies in that folder.
std::optional<std::filesystem::path> input_at(const std::filesystem::path& place);

/// Whether `place` is that folder or lies below it, through whatever links. Both exist.
bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder);

}  // namespace sinoflow
