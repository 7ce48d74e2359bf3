#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string_view>

#include "loaders/frames/keys.hpp"
#include "loaders/frames/options.hpp"

// Lists of doubles are in radians, one for each projection that is loaded.

namespace sinoflow::loaders {

std::vector<double> even_angles(const EvenAngles& angles, std::size_t projections);

/// Angles as a file holds them: one for each stored frame, or for each projection alone.
struct RecordedAngles {
  /// For messages.
  std::string source;
  std::vector<double> values;
  /// Empty where the file names none.
  std::string units;
  /// Whether a value that was never written would read as 0.
  bool may_be_unwritten = false;
  /// From a table that names the image file of each.
  std::vector<std::string> files;
};

/// How many degrees one `unit` is, or nothing where it is no known measure of angle.
std::optional<double> degrees_in(std::string_view unit);

/// In radians. As degrees, a smaller span would be no scan.
inline constexpr double just_over_a_turn = 7;

inline bool may_be_turns_in_radians(double span, std::size_t views) {
  constexpr double four_turns = 26;
  return span < std::min(four_turns, static_cast<double>(views) / 2);
}

/// Its own, or where it names none, "radians" for a span that as degrees would be no scan, and else
/// "degrees". Refuses an unknown one, and a stage at rest.
std::string unit_of(const RecordedAngles& recorded, std::span<const Key> keys);

/// Text with a number of degrees on each line, or a table, for `pick_angles`. Its units are empty unless it
/// names them. `column` is a heading or a number from 1; without it, the headings must tell.
RecordedAngles read_angles_file(const std::filesystem::path& path, const Value& column = {});

/// Of such a file's text.
RecordedAngles angles_from_text(std::string_view text, const std::string& source, const Value& column);

/// Refuses a list of angles that is of neither length.
void check_angle_count(const std::string& source, std::size_t count, std::span<const Key> keys);

/// For a scan of which only `count` frames are there yet. The unit follows from all.
void keep_first_angles(std::size_t count, RecordedAngles& recorded);

/// Those of the stored frames `loaded`.
std::vector<double> pick_angles(const RecordedAngles& recorded, std::span<const Key> keys,
                                std::span<const std::size_t> loaded);

struct Unit {
  std::string_view name;
  double scale = 1;
};

/// The scale of the `known` unit that `unit` names, times that of its prefix, such as "milli".
std::optional<double> scale_of_unit(std::string_view unit, std::initializer_list<Unit> known);

}  // namespace sinoflow::loaders
