#include "loaders/frames/angles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/core/acquisition.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

const char* const give_them = "Give the angles as 'user_defined' or as a 'file' in 'rotation_angles'";

/// Whether a span in degrees is half a turn, or several, to within about a step.
bool is_whole_scan(double span, double step) {
  return span > 90 && std::abs(std::remainder(span, 180)) <= 1.5 * step;
}

/// Makes NaN of each stretch of zeros that breaks into the `angles` of the projections, or ends them early. A
/// scan may pass through 0, start there, or return there for one view, and for three once it is complete.
void mark_unwritten(std::vector<double>& angles, double full_turn) {
  std::vector<double> steps;
  std::size_t most_repeats = 1;
  for (std::size_t index = 1, repeats = 1; index < angles.size(); ++index) {
    const double step = std::abs(angles[index] - angles[index - 1]);
    repeats = step == 0 && angles[index] != 0 ? repeats + 1 : 1;
    most_repeats = std::max(most_repeats, repeats);
    if (step > 0 && angles[index] != 0 && angles[index - 1] != 0) steps.push_back(step);
  }
  if (steps.empty()) return;
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  const double step = *middle;
  const auto is_far = [&](double angle) { return std::abs(std::remainder(angle, full_turn)) > 3 * step; };

  for (auto first = std::ranges::find(angles, 0.0); first != angles.end();) {
    const auto last = std::find_if(first, angles.end(), [](double angle) { return angle != 0; });
    const double views = static_cast<double>(last - first) / static_cast<double>(most_repeats);
    const bool is_unwritten =
        last == angles.end()
            ? views > 3 ||
                  (views > 1 && is_far(first[-1]) &&
                   !is_whole_scan(std::abs(first[-1] - angles[0]) * 360 / full_turn, step * 360 / full_turn))
        : first == angles.begin()
            ? views > 1 && is_far(*last)
            : (is_far(first[-1]) || is_far(*last)) && (views > 1 || (is_far(first[-1]) && is_far(*last))) &&
                  std::abs(*last - first[-1]) > (views + 0.5) * step;
    if (is_unwritten) std::fill(first, last, NAN);
    first = std::find(last, angles.end(), 0.0);
  }
}

/// Of all projections, loaded or not.
std::vector<double> of_projections(const RecordedAngles& recorded, std::span<const Key> keys) {
  check_angle_count(recorded.source, recorded.values.size(), keys);
  const std::vector<double> values = by_stored_frame(recorded.values, keys);
  std::vector<double> angles;
  for (std::size_t frame = 0; frame < keys.size(); ++frame) {
    if (keys[frame] == Key::projection) angles.push_back(values[frame]);
  }
  return angles;
}

}  // namespace

std::vector<double> even_angles(const EvenAngles& angles, std::size_t projections) {
  if (angles.is_growing ? angles.count < projections : angles.count != projections) {
    throw Error(fmt::format("{}'angles_total' is {}, but the preview has {}", angles.where.prefix(),
                            angles.count, counted(projections, "projection")),
                "Give one angle for each projection from its start to its stop, before any are left out.");
  }
  if (projections > 1 && angles.start == angles.stop) {
    throw Error(fmt::format("{}the angles are all {:g}: 'start_angle' equals 'stop_angle'",
                            angles.where.prefix(), angles.start),
                "Give the angles of the first and the last projection.");
  }
  const double step =
      angles.count > 1 ? (angles.stop - angles.start) / static_cast<double>(angles.count - 1) : 0;
  std::vector<double> radians(projections);
  for (std::size_t index = 0; index < projections; ++index) {
    radians[index] = (angles.start + step * static_cast<double>(index)) * one_degree;
  }
  return radians;
}

void check_angle_count(const std::string& source, std::size_t count, std::span<const Key> keys) {
  if (matches_frames(count, keys)) return;
  const std::size_t projections = std::ranges::count(keys, Key::projection);
  throw Error(
      fmt::format("{} holds {}, but the scan has {}, {} of them projections", source, counted(count, "angle"),
                  counted(keys.size(), "frame"), projections),
      "Name another dataset or file in 'rotation_angles', or give the angles there as 'user_defined'.");
}

std::string unit_of(const RecordedAngles& recorded, std::span<const Key> keys) {
  if (!recorded.units.empty() && !degrees_in(recorded.units)) {
    throw Error(fmt::format("the angles {} have the unit '{}', which is no known measure of angle",
                            recorded.source, recorded.units),
                fmt::format("{}, or correct their 'units'.", give_them));
  }
  std::vector<double> angles = of_projections(recorded, keys);
  std::erase_if(angles, [](double angle) { return !std::isfinite(angle); });
  if (angles.size() < 2) return recorded.units.empty() ? "degrees" : recorded.units;

  const auto [least, greatest] = std::ranges::minmax(angles);
  const double span = greatest - least;
  constexpr double jitter_at_rest = 0.01;
  if (span * degrees_in(recorded.units).value_or(1) < jitter_at_rest) {
    throw Error(fmt::format("the angles {} are all {:g}, as of a stage at rest", recorded.source, least),
                fmt::format("{}.", give_them));
  }
  if (!recorded.units.empty()) {
    const double unit = degrees_in(recorded.units).value_or(1);
    const double in_other_unit = unit == 1 ? span * degrees_in_radian : unit == degrees_in_radian ? span : 0;
    constexpr std::size_t enough_to_tell = 20;
    if (angles.size() < enough_to_tell || in_other_unit > 370 ||
        !is_whole_scan(in_other_unit, in_other_unit / static_cast<double>(angles.size() - 1)))
      return recorded.units;
    throw Error(fmt::format("the angles {} are said to be in {}, but span {:.4g}, as a scan does in {}",
                            recorded.source, recorded.units, span, unit == 1 ? "radians" : "degrees"),
                fmt::format("{}, or correct their 'units'.", give_them));
  }
  if (span < just_over_a_turn) return "radians";
  if (may_be_turns_in_radians(span, angles.size())) {
    throw Error(
        fmt::format(
            "the angles {} have no unit, and span {:.4g}: that may be degrees, or several turns in radians",
            recorded.source, span),
        fmt::format("{}, or name their unit.", give_them));
  }
  return "degrees";
}

std::vector<double> pick_angles(const RecordedAngles& recorded, std::span<const Key> keys,
                                std::span<const std::size_t> loaded) {
  const double degrees = degrees_in(unit_of(recorded, keys)).value_or(1);
  std::vector<double> angles = of_projections(recorded, keys);
  if (recorded.may_be_unwritten) mark_unwritten(angles, 360 / degrees);

  std::vector<double> radians;
  radians.reserve(loaded.size());
  for (std::size_t frame = 0, projection = 0; radians.size() < loaded.size(); ++frame) {
    if (keys[frame] != Key::projection) continue;
    const double angle = angles[projection++];
    if (frame != loaded[radians.size()]) continue;
    if (!std::isfinite(angle)) {
      throw Error(fmt::format("the angle of frame {} in {} is not finite, or was never written: it is {}",
                              frame, recorded.source, by_stored_frame(recorded.values, keys)[frame]),
                  fmt::format("{}, or leave the frame out with 'preview'.", give_them));
    }
    radians.push_back(degrees == degrees_in_radian ? angle : angle * degrees * one_degree);
  }
  return radians;
}

std::optional<double> scale_of_unit(std::string_view unit, std::initializer_list<Unit> known) {
  constexpr auto prefixes = std::to_array<Unit>({{"", 1},
                                                 {"m", 1e-3},
                                                 {"milli", 1e-3},
                                                 {"u", 1e-6},
                                                 {"\u00B5", 1e-6},
                                                 {"\u03BC", 1e-6},
                                                 {"micro", 1e-6},
                                                 {"n", 1e-9}});
  const std::string name = lowered(unit);
  for (const Unit& prefix : prefixes) {
    if (!name.starts_with(prefix.name)) continue;
    const auto* const found = std::ranges::find(known, name.substr(prefix.name.size()), &Unit::name);
    if (found != known.end()) return prefix.scale * found->scale;
  }
  return std::nullopt;
}

std::optional<double> degrees_in(std::string_view unit) {
  std::string name = lowered(unit);
  std::erase_if(name,
                [](char letter) { return letter == ' ' || letter == '_' || letter == '-' || letter == '.'; });
  if (name.size() > 1 && name.ends_with('s')) name.pop_back();
  return scale_of_unit(name, {{"deg", 1},
                              {"degree", 1},
                              {"\u00B0", 1},
                              {"arcdeg", 1},
                              {"angulardegree", 1},
                              {"rad", degrees_in_radian},
                              {"radian", degrees_in_radian},
                              {"arcmin", 1. / 60},
                              {"arcminute", 1. / 60},
                              {"arcsec", 1. / 3600},
                              {"arcsecond", 1. / 3600},
                              {"gon", 0.9},
                              {"gradian", 0.9},
                              {"turn", 360},
                              {"rev", 360},
                              {"revolution", 360},
                              {"cycle", 360}});
}

void keep_first_angles(std::size_t count, RecordedAngles& recorded) {
  if (recorded.values.size() <= count) return;
  if (recorded.units.empty())
    recorded.units = unit_of(recorded, std::vector(recorded.values.size(), Key::projection));
  if (recorded.files.empty()) recorded.values.resize(count);
}

}  // namespace sinoflow::loaders
