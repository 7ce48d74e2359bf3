#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "loaders/keys.hpp"
#include "loaders/options.hpp"

// Lists of doubles are in radians, one for each projection that is loaded.

namespace sinoflow {

std::vector<double> even_angles(const EvenAngles& angles, std::size_t projections);

/// Angles as a file holds them: one for each stored frame, or for each projection alone.
struct RecordedAngles {
  /// For messages.
  std::string source;
  std::vector<double> values;
  std::optional<std::string> units;
};

bool names_degrees(std::string_view unit);
bool names_radians(std::string_view unit);

/// Text with a number of degrees on each line, for `pick_angles`. Its units are absent unless it names them.
RecordedAngles read_angles_file(const std::filesystem::path& path);

/// Refuses a list of angles that is of neither length.
void check_angle_count(const std::string& source, std::size_t count, std::span<const Key> keys);

/// Those of the stored frames `loaded`.
std::vector<double> pick_angles(const RecordedAngles& recorded, std::span<const Key> keys,
                                std::span<const std::size_t> loaded, std::vector<std::string>& warnings);

}  // namespace sinoflow
