#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

// The formats in which detectors write a file for each frame.

namespace sinoflow::inline formats {

enum class FrameFormat : std::uint8_t { tiff, edf, fits };

std::string_view name_of(FrameFormat format);

/// By the ending of a file's name.
std::optional<FrameFormat> format_by_name(std::string_view name);
inline bool has_image_ending(std::string_view name) { return format_by_name(name).has_value(); }

/// By its first bytes, whatever its name.
std::optional<FrameFormat> format_by_contents(const std::filesystem::path& file);

/// Of a file that we cannot read, such as "DICOM"; or empty.
std::string_view other_known_format(const std::filesystem::path& file);

}  // namespace sinoflow::inline formats
