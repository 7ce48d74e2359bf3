#include "loaders/nexus/translations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "loaders/nexus/recorded.hpp"
#include "loaders/nexus/units.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

/// A motor whose readings span less than this is at rest.
constexpr double resting_pixels = 0.2;
/// The same where the pixel size is unknown. It holds for the finest pixels of a parallel beam.
constexpr double resting_micrometres = 0.05;

/// From the least to the greatest, without NaN.
double spread_of(std::span<const double> values) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double value : values) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
  return most > least ? most - least : 0;
}

/// The positions of the sample's stage, for the loaded projections.
class StagePositions {
 public:
  StagePositions(const Hierarchy& file, const std::string& entry, std::span<const Key> keys,
                 std::span<const std::size_t> projections, std::optional<double> pixel_size)
      : file_(file),
        sample_(entry + "/sample/"),
        keys_(keys),
        projections_(projections),
        pixel_(pixel_size) {}

  /// In pixels. Empty where the stage rests. Throws Error where it moves, but by an unknown amount.
  std::vector<double> along(char axis) const {
    const std::unique_ptr<StoredArray> array = file_.find(fmt::format("{}{}_translation", sample_, axis));
    if (!array || !array->holds_numbers() || array->size() < 2) return {};
    const auto miscounted = [&] {
      return Error(fmt::format("{} holds {}, but the scan has {}", array->name(),
                               counted(array->size(), "position"), counted(keys_.size(), "frame")));
    };
    if (array->size() > std::max(keys_.size(), longest_recorded_list)) throw miscounted();
    std::vector<double> positions = unpacked_numbers(*array);
    const bool is_matched = matches_frames(positions.size(), keys_);
    if (is_matched) positions = of_projections(by_stored_frame(positions, keys_));

    const std::optional<double> scale = pixels_per_unit(*array, spread_of(positions));
    if (!scale) return {};
    if (!is_matched) throw miscounted();
    for (double& position : positions) position *= *scale;
    if (!std::ranges::all_of(positions, [](double position) { return std::isfinite(position); }))
      throw Error(fmt::format("{} varies, but is no number for some projections", array->name()));
    return positions;
  }

 private:
  std::vector<double> of_projections(const std::vector<double>& of_frames) const {
    std::vector<double> picked(projections_.size());
    std::ranges::transform(projections_, picked.begin(), [&](std::size_t frame) { return of_frames[frame]; });
    return picked;
  }

  /// Nothing where positions that span `spread` are at rest.
  std::optional<double> pixels_per_unit(const StoredArray& array, double spread) const {
    if (spread == 0) return std::nullopt;
    const std::string unit = units_of(array);
    const std::optional<double> micrometres = micrometres_in(unit);
    double scale = 1;
    if (micrometres && pixel_) {
      scale = *micrometres / *pixel_;
    } else if (micrometres) {
      if (spread * *micrometres < resting_micrometres) return std::nullopt;
      throw Error(fmt::format("{} varies by {:.3g} {}, but the pixel size at the sample is not recorded",
                              array.name(), spread, unit));
    } else if (const std::string name = lowered(unit); name != "px" && !name.starts_with("pixel")) {
      // Not even in metres would it be a move.
      if (spread * 1e6 < (pixel_ ? resting_pixels * *pixel_ : resting_micrometres)) return std::nullopt;
      throw Error(fmt::format("{} varies by {:.3g}, but {}", array.name(), spread,
                              unit.empty() ? "has no unit" : "its unit '" + unit + "' is no known length"));
    }
    return spread * scale < resting_pixels ? std::nullopt : std::optional(scale);
  }

  const Hierarchy& file_;
  std::string sample_;
  std::span<const Key> keys_;
  std::span<const std::size_t> projections_;
  std::optional<double> pixel_;
};

/// Positions that do not reach 0 count from a motor's own origin, which says nothing of the axis.
std::vector<double> as_shifts(std::vector<double> positions) {
  const auto [least, most] = std::ranges::minmax(positions);
  if (least <= resting_pixels && most >= -resting_pixels) return positions;
  const double mean =
      std::accumulate(positions.begin(), positions.end(), 0.0) / static_cast<double>(positions.size());
  for (double& position : positions) position -= mean;
  return positions;
}

/// McStas's x and ESRF's y point the same way. They are the laboratory's axes, as are those of frames that
/// have been flipped back, so a flip changes no sign.
void read_stage(const StagePositions& stage, std::optional<Axes> axes, Acquisition& acquisition) {
  const bool is_esrf = axes == Axes::esrf;
  acquisition.travel = spread_of(stage.along(is_esrf ? 'z' : 'y'));
  if (std::vector<double> sideways = stage.along(is_esrf ? 'y' : 'x'); !sideways.empty())
    acquisition.shifts = std::make_shared<const std::vector<double>>(as_shifts(std::move(sideways)));
  if (!axes && spread_of(stage.along('z')) >= 1) {
    throw Error(
        "the sample's z_translation varies, and the file does not say whether z is the beam or the axis of a "
        "helical scan");
  }
}

/// Of the first of these that has a number and a unit, in micrometres. Stages move out for the flats.
std::optional<double> resting_height(const Hierarchy& file, const std::vector<std::string>& paths,
                                     std::span<const Key> keys, std::size_t projection) {
  for (const std::string& path : paths) {
    const std::unique_ptr<StoredArray> array = file.find(path);
    if (!array || !array->holds_numbers() || (array->size() != 1 && !matches_frames(array->size(), keys)))
      continue;
    const std::vector<double> values = unpacked_numbers(*array);
    const double height = (values.size() == 1 ? values[0] : by_stored_frame(values, keys)[projection]) *
                          micrometres_in(units_of(*array)).value_or(NAN);
    if (std::isfinite(height)) return height;
  }
  return std::nullopt;
}

/// APS gives the pitch of a helical scan, and leaves it in the files of other scans too.
double dxchange_travel(const Hierarchy& file, std::span<const double> angles) {
  const std::string group = "/process/acquisition";
  const std::unique_ptr<StoredArray> type = file.find(group + "/scan_type");
  if (!type || lowered(type->text().value_or("")) != "helical") return 0;
  const auto pitch = quantity_in(file, group, {"/pixels_y_per_360_deg"});
  if (!pitch) throw Error(type->name() + " says that the scan is helical, but its pitch is not recorded");
  return std::abs(pitch->value) * spread_of(angles) / (360 * one_degree);
}

}  // namespace

void read_translations(const Hierarchy& file, const ScanPaths& paths, std::span<const Key> keys,
                       std::span<const std::size_t> projections, ScanParts& parts) {
  Acquisition& acquisition = parts.acquisition;
  try {
    std::vector<std::string> heights;
    if (paths.convention == "DXchange") {
      acquisition.travel = dxchange_travel(file, parts.angles);
      heights = {"/measurement/instrument/sample_motor_stack/setup/y", "/measurement/sample/setup/sample_y"};
    } else if (paths.convention == "NXtomo") {
      const std::optional<Axes> axes = axes_of(file, paths.entry);
      read_stage({file, paths.entry, keys, projections, acquisition.pixel_size}, axes, acquisition);
      heights = {paths.entry + (axes == Axes::esrf ? "/sample/z_translation" : "/sample/y_translation")};
    }
    parts.placement.height = resting_height(file, heights, keys, projections.front());
  } catch (const Error& error) {
    acquisition.translation_fault = error.cause();
  }
}

}  // namespace sinoflow::loaders
