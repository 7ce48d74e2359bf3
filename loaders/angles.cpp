#include "loaders/angles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// The recorded value of each stored frame; NaN where the list leaves it out.
std::vector<double> by_stored_frame(const std::vector<double>& values, std::span<const Key> keys) {
  if (values.size() == keys.size()) return values;
  const bool lists_alignment = std::cmp_not_equal(values.size(), std::ranges::count(keys, Key::projection));
  std::vector<double> spread(keys.size(), NAN);
  auto next = values.begin();
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    if (keys[frame] == Key::projection || (lists_alignment && keys[frame] == Key::alignment))
      spread[frame] = *next++;
  }
  return spread;
}

void warn_of_short_span(const RecordedAngles& recorded, std::span<const double> values,
                        std::span<const Key> keys, std::vector<std::string>& warnings) {
  constexpr double full_turn_in_radians = 6.3;
  constexpr double jitter_at_rest = 0.01;
  const std::vector<std::size_t> projections = frames_with(Key::projection, keys, {0, keys.size()});
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  for (const std::size_t frame : projections) {
    least = std::fmin(least, values[frame]);
    greatest = std::fmax(greatest, values[frame]);
  }
  if (projections.size() < 2) return;
  if (greatest - least < jitter_at_rest) {
    warnings.push_back(fmt::format(
        "the angles {} are all {:g}; if the stage did turn, give them as 'user_defined' in 'rotation_angles'",
        recorded.source, least));
    return;
  }
  const std::string unit = recorded.units.value_or("");
  if (greatest - least >= full_turn_in_radians || names_radians(unit) || names_degrees(unit)) return;
  warnings.push_back(fmt::format(
      "the angles {} have {} and span only {:.4g}; they are taken for degrees, but may be radians",
      recorded.source, recorded.units ? fmt::format("the unknown units '{}'", *recorded.units) : "no units",
      greatest - least));
}

}  // namespace

std::vector<double> even_angles(const EvenAngles& angles, std::size_t projections) {
  if (angles.count != projections) {
    throw Error(fmt::format("{}'angles_total' is {}, but the run loads {}", angles.where.prefix(),
                            angles.count, counted(projections, "projection")),
                "Give one angle for each projection that is left after the preview.");
  }
  const double step =
      projections > 1 ? (angles.stop - angles.start) / static_cast<double>(projections - 1) : 0;
  std::vector<double> radians(projections);
  for (std::size_t index = 0; index < projections; ++index) {
    radians[index] = (angles.start + step * static_cast<double>(index)) * degree;
  }
  return radians;
}

void check_angle_count(const std::string& source, std::size_t count, std::span<const Key> keys) {
  const std::size_t projections = std::ranges::count(keys, Key::projection);
  const std::size_t alignment = std::ranges::count(keys, Key::alignment);
  if (count == keys.size() || count == projections || count == projections + alignment) return;
  throw Error(
      fmt::format("{} holds {}, but the scan has {}, {} of them projections", source, counted(count, "angle"),
                  counted(keys.size(), "frame"), projections),
      "Name another dataset or file in 'rotation_angles', or give the angles there as 'user_defined'.");
}

std::vector<double> pick_angles(const RecordedAngles& recorded, std::span<const Key> keys,
                                std::span<const std::size_t> loaded, std::vector<std::string>& warnings) {
  check_angle_count(recorded.source, recorded.values.size(), keys);
  const std::vector<double> values = by_stored_frame(recorded.values, keys);
  const bool are_radians = names_radians(recorded.units.value_or(""));
  std::vector<double> radians;
  radians.reserve(loaded.size());
  for (const std::size_t frame : loaded) {
    if (!std::isfinite(values[frame])) {
      throw Error(
          fmt::format("the angle of frame {} in {} is not finite, or was never written: it is {}", frame,
                      recorded.source, values[frame]),
          "Give the angles as 'user_defined' in 'rotation_angles', or leave the frame out with 'preview'.");
    }
    radians.push_back(are_radians ? values[frame] : values[frame] * degree);
  }
  warn_of_short_span(recorded, values, keys, warnings);
  return radians;
}

bool names_degrees(std::string_view unit) {
  const std::string name = lowered(unit);
  // The sign in UTF-8, and in Latin-1.
  return name == "deg" || name == "degree" || name == "degrees" || name == "\xC2\xB0" || name == "\xB0";
}

bool names_radians(std::string_view unit) {
  const std::string name = lowered(unit);
  return name == "rad" || name == "radian" || name == "radians";
}

}  // namespace sinoflow
