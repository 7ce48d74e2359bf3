#include "loaders/nexus/recorded.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "formats/arrays/numbers.hpp"
#include "loaders/frames/angles.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::loaders {
namespace {

std::string how_to_ignore(const char* name) {
  return fmt::format("To load the frames without it, give the loader 'ignore_recorded: [{}]'.", name);
}

/// Null where there is nothing at `path`. What is there but cannot be opened is refused.
std::unique_ptr<StoredArray> array_at(const Hierarchy& file, const std::string& path, const char* name) {
  try {
    return file.mentions(path) ? file.open(path) : nullptr;
  } catch (const Error& error) {
    throw Error(error.cause(), how_to_ignore(name));
  }
}

bool is_set(const StoredArray* flag) {
  if (flag == nullptr) return false;
  if (const std::optional<std::string> text = flag->text()) return lowered(*text) == "true" || *text == "1";
  return flag->size() > 0 && flag->numbers().front() != 0;
}

/// Half a turn about the vertical is a flip from left to right, about the other axis across the beam one from
/// top to bottom, and about the beam both.
Flips flips_in(const Hierarchy& file, const std::string& transformations, bool is_mcstas) {
  const std::size_t beam = is_mcstas ? 2 : 0;
  const std::size_t vertical = is_mcstas ? 1 : 2;
  Flips flips;
  for (const std::string& name : file.children(transformations)) {
    const std::unique_ptr<StoredArray> step = file.find(fmt::format("{}/{}", transformations, name));
    if (!step || step->attribute_text("transformation_type") != "rotation" || step->size() == 0) continue;
    const Value vector = step->attribute("vector");
    if (vector.kind() != Value::Kind::list || vector.list().size() != 3) continue;
    const auto share = [](const Value& part) { return std::abs(part.number().value_or(0)); };
    const auto axis =
        static_cast<std::size_t>(std::ranges::max_element(vector.list(), {}, share) - vector.list().begin());
    const double degrees = step->numbers().front() * degrees_in(units_of(*step)).value_or(1);
    const double turn = std::abs(std::remainder(degrees, 360));
    if (axis == beam && turn > 45 && turn < 135) {
      throw Error(fmt::format("{} turns the detector by {:g} degrees about the beam, which is not supported",
                              step->name(), degrees),
                  how_to_ignore("flips"));
    }
    if (!(turn >= 135)) continue;
    flips.left_right ^= axis == vertical || axis == beam;
    flips.up_down ^= axis != vertical;
  }
  return flips;
}

std::optional<Flips> flips_of(const Hierarchy& file, const std::string& entry, const std::string& detector) {
  const std::unique_ptr<StoredArray> x_flipped = array_at(file, detector + "/x_flipped", "flips");
  const std::unique_ptr<StoredArray> y_flipped = array_at(file, detector + "/y_flipped", "flips");
  const std::string transformations = detector + "/transformations";
  const bool has_transformations = !entry.empty() && file.mentions(transformations);
  const double version = entry.empty() ? 2 : esrf_version(file, entry).value_or(2);
  if ((x_flipped || y_flipped) && (!has_transformations || version < 1.3))
    return Flips{is_set(y_flipped.get()), is_set(x_flipped.get())};
  if (!has_transformations) return std::nullopt;
  return flips_in(file, transformations, axes_of(file, entry) != Axes::esrf);
}

/// Null where it marks no pixel. Of a mask for each frame, those that any marks.
std::shared_ptr<const std::vector<bool>> read_mask(const StoredArray& array, Shape shape, Flips flips) {
  const Extent& extent = array.extent();
  if (extent.size() < 2 || extent.back() != shape.columns || extent[extent.size() - 2] != shape.rows) {
    throw Error(fmt::format("{} has the shape ({}), but the frames have {} x {} pixels", array.name(),
                            fmt::join(extent, ", "), shape.rows, shape.columns),
                how_to_ignore("pixel_mask"));
  }
  // NeXus keeps the upper bits for tags on pixels that are sound.
  constexpr std::int64_t faults = 0xFFFF;
  std::vector<bool> mask(shape.rows * shape.columns);
  for_each_number(*array.chunks(Items::as_numbers), [&](std::size_t index, double value) {
    if (value == 0 || (std::llrint(value) & faults) == 0) return;
    const std::size_t row = index / shape.columns % shape.rows;
    const std::size_t column = index % shape.columns;
    mask[(flips.up_down ? shape.rows - 1 - row : row) * shape.columns +
         (flips.left_right ? shape.columns - 1 - column : column)] = true;
  });
  if (std::ranges::count(mask, false) == 0)
    throw Error(array.name() + " marks every pixel as faulty", how_to_ignore("pixel_mask"));
  return std::ranges::count(mask, true) == 0 ? nullptr
                                             : std::make_shared<const std::vector<bool>>(std::move(mask));
}

/// Beamlines leave text, or links that lead nowhere, in the place of what they do not measure.
ExposureFactor factor_in(const Hierarchy& file, const std::string& path,
                         const std::function<std::optional<double>(const std::string&)>& scale_for) {
  const std::unique_ptr<StoredArray> array = file.find(path);
  if (!array || !array->holds_numbers()) return {};
  const std::optional<double> scale = scale_for(units_of(*array));
  if (!scale) return {};
  ExposureFactor factor{array->name(), unpacked_numbers(*array)};
  for (double& value : factor.values) value *= *scale;
  return factor;
}

std::optional<double> seconds_in(const std::string& units) {
  return scale_of_unit(units, {{"s"}, {"sec"}, {"second"}, {"seconds"}}).value_or(1);
}

/// APS says whether the flats had a time of their own.
ExposureFactor dxchange_count_time(const Hierarchy& file, bool of_flats) {
  const std::string detector = "/measurement/instrument/detector";
  const std::string flats = "/process/acquisition/flat_fields";
  const auto differs = [&](const std::string& group) {
    const std::unique_ptr<StoredArray> choice = file.find(group + "/different_flat_exposure");
    return choice && lowered(choice->text().value_or("")) == "different";
  };
  if (!of_flats || (!differs(detector) && !differs(flats)))
    return factor_in(file, detector + "/exposure_time", seconds_in);
  for (const std::string& path : {detector + "/exposure_time_flat", flats + "/flat_exposure_time",
                                  detector + "/brightfield_exposure_time"}) {
    if (file.mentions(path)) return factor_in(file, path, seconds_in);
  }
  return {};
}

}  // namespace

std::optional<double> esrf_version(const Hierarchy& file, const std::string& entry) {
  const Value version = file.attribute(entry, "version");
  if (version.kind() != Value::Kind::text) return version.number();
  const std::optional<std::uint64_t> whole = leading_number(version.text());
  return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

std::optional<Axes> axes_of(const Hierarchy& file, const std::string& entry) {
  const Value system = file.attribute(entry, "NeXus_Coordinate_System");
  if (!system.is_null()) return system.is_word("ESRF") ? Axes::esrf : Axes::mcstas;
  const std::optional<double> version = esrf_version(file, entry);
  if (!version) return std::nullopt;
  return *version >= 2 ? Axes::mcstas : Axes::esrf;
}

Recorded read_recorded(const Hierarchy& file, const std::string& frames, const std::string& entry,
                       Shape shape, const std::vector<std::string>& ignored) {
  const auto is_used = [&](const char* name) { return std::ranges::count(ignored, name) == 0; };
  const std::string detector =
      entry.empty() ? frames.substr(0, frames.rfind('/')) : entry + "/instrument/detector";
  Recorded recorded;
  if (is_used("flips")) recorded.flips = flips_of(file, entry, detector);
  for (const char* path : {"/pixel_mask", "/detectorSpecific/pixel_mask"}) {
    if (recorded.mask || !is_used("pixel_mask")) break;
    if (const std::unique_ptr<StoredArray> mask = array_at(file, detector + path, "pixel_mask");
        mask && mask->size() > 1)
      recorded.mask = read_mask(*mask, shape, recorded.flips.value_or(Flips{}));
  }
  if (is_used("count_time")) {
    recorded.count_time = is_dxchange(frames) ? dxchange_count_time(file, frames.ends_with("/data_white"))
                                              : factor_in(file, detector + "/count_time", seconds_in);
  }
  if (is_used("ring_current") && !entry.empty()) {
    // Other writers keep the reading of an ion chamber there, which may be noise.
    recorded.ring_current = factor_in(file, entry + "/control/data", [&](const std::string& units) {
      return units.empty() && esrf_version(file, entry)
                 ? 1
                 : scale_of_unit(units, {{"a"}, {"amp"}, {"ampere"}, {"amperes"}});
    });
  }
  return recorded;
}

PixelCorrections corrections_of(const StoredArray& array, const Recorded& recorded) {
  PixelCorrections corrections{recorded.flips.value_or(Flips{}), recorded.mask};
  for (const auto& [name, number] :
       {std::pair("scale_factor", &corrections.scale), std::pair("add_offset", &corrections.offset)}) {
    const Value value = array.attribute(name);
    if (value.is_null()) continue;
    if (!value.is_number() || !std::isfinite(value.real()))
      throw Error(
          fmt::format("the {} of {} is {}, but must be a number", name, array.name(), value.to_yaml()));
    *number = value.real();
  }
  if (array.type().ends_with("uint32")) corrections.no_data = no_data_in_uint32;
  if (const std::optional<double> fill = array.attribute("_FillValue").number();
      fill && corrections.is_packed())
    corrections.no_data = static_cast<float>(*fill);
  return corrections;
}

std::vector<double> unpacked_numbers(const StoredArray& array) {
  const PixelCorrections packing = corrections_of(array, {});
  std::vector<double> values = array.numbers();
  if (!packing.is_packed()) return values;
  for (double& value : values) value = value * packing.scale + packing.offset;
  return values;
}

std::string units_of(const StoredArray& array) {
  // ESRF's older files have the second.
  return array.attribute_text("units").value_or(array.attribute_text("unit").value_or(""));
}

std::optional<ScanDescription::Quantity> quantity_in(const Hierarchy& file, const std::string& group,
                                                     const std::vector<std::string>& candidates) {
  for (const std::string& path : candidates) {
    const std::unique_ptr<StoredArray> array = file.find(group + path);
    if (!array || !array->holds_numbers() || array->size() == 0 || array->size() > longest_recorded_list)
      continue;
    const std::vector<double> values = array->numbers();
    if (std::isfinite(values.front()) && std::ranges::min(values) == std::ranges::max(values))
      return ScanDescription::Quantity{values.front(), units_of(*array)};
  }
  return std::nullopt;
}

}  // namespace sinoflow::loaders
