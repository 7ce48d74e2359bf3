#include "loaders/nexus/instrument.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "loaders/nexus/recorded.hpp"
#include "loaders/nexus/units.hpp"

namespace sinoflow::loaders {
namespace {

using Reading = std::optional<ScanDescription::Quantity>;

/// A reading for each frame stands for one value if it varies by less than this share.
constexpr double steady_share = 0.02;
/// Up to this magnification by a diverging beam, the detector's pixel and distance serve as the sample's.
constexpr double nearly_parallel = 1.05;

struct Instrument {
  Reading pixel_size;
  Reading distance;
  Reading energy;
};

/// The one number that an array holds, once or for each frame. Nothing for text, 0 and what cannot be read.
Reading signed_reading(const Hierarchy& file, const std::string& path) {
  try {
    const std::unique_ptr<StoredArray> array = file.find(path);
    if (!array || !array->holds_numbers() || array->size() > longest_recorded_list) return std::nullopt;
    std::vector<double> values = unpacked_numbers(*array);
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) return std::nullopt;
    const auto [least, most] = std::ranges::minmax(values);
    const double middle = std::midpoint(least, most);
    if (most - least >= steady_share * std::abs(middle)) return std::nullopt;
    return ScanDescription::Quantity{middle, units_of(*array)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The first that is above 0, whatever its unit: a later one would measure something else.
Reading first_reading(const Hierarchy& file, const std::string& group,
                      std::initializer_list<const char*> candidates) {
  for (const char* path : candidates) {
    if (Reading found = signed_reading(file, group + path); found && found->value > 0) return found;
  }
  return std::nullopt;
}

std::optional<double> converted(const Reading& reading, std::optional<double> (*scale_of)(std::string_view)) {
  const std::optional<double> scale = reading ? scale_of(reading->unit) : std::nullopt;
  return reading && scale ? std::optional(reading->value * *scale) : std::nullopt;
}

/// Outside these bounds a number is a placeholder, or has the wrong unit.
std::optional<double> plausible(std::optional<double> value, double least, double most) {
  return value && *value >= least && *value <= most ? value : std::nullopt;
}

Reading energy_of(const Reading& wavelength) {
  const std::optional<double> micrometres = converted(wavelength, micrometres_in);
  if (!micrometres) return std::nullopt;
  return ScanDescription::Quantity{kev_times_micrometres / *micrometres, "keV"};
}

bool beam_diverges(const Hierarchy& file, const std::string& entry) {
  const auto length_at = [&](const char* path) {
    return converted(signed_reading(file, entry + path), micrometres_in);
  };
  const std::optional<double> source = length_at("/instrument/source/distance");
  const std::optional<double> detector = length_at("/instrument/detector/distance");
  return source && detector && 1 + std::abs(*detector / *source) > nearly_parallel;
}

Instrument nxtomo_instrument(const Hierarchy& file, const std::string& entry) {
  Instrument found{
      first_reading(file, entry, {"/sample/x_pixel_size", "/instrument/detector/x_magnified_pixel_size"}),
      first_reading(file, entry, {"/sample/propagation_distance"}),
      first_reading(file, entry,
                    {"/instrument/beam/incident_energy", "/beam/incident_energy",
                     "/sample/beam/incident_energy", "/instrument/monochromator/energy"})};
  if (!beam_diverges(file, entry)) {
    if (!found.pixel_size)
      found.pixel_size = first_reading(file, entry, {"/instrument/detector/x_pixel_size"});
    if (!found.distance) found.distance = first_reading(file, entry, {"/instrument/detector/distance"});
  }
  if (!found.energy) {
    found.energy = energy_of(
        first_reading(file, entry,
                      {"/instrument/beam/incident_wavelength", "/beam/incident_wavelength",
                       "/sample/beam/incident_wavelength", "/instrument/monochromator/wavelength"}));
  }
  return found;
}

/// DXchange gives the camera's own pixel, before binning and behind any objective.
Reading camera_pixel_at_sample(const Hierarchy& file, const std::string& instrument) {
  Reading pixel = first_reading(file, instrument, {"/detector/pixel_size_x", "/detector/pixel_size"});
  if (!pixel) return std::nullopt;
  if (const Reading binning = first_reading(file, instrument, {"/detector/binning_x"}))
    pixel->value *= binning->value;
  for (const char* objective : {"/objective", "/detection_system/objective"}) {
    if (!file.mentions(instrument + objective)) continue;
    const Reading magnification =
        first_reading(file, instrument + objective, {"/magnification", "/camera_objective"});
    if (!magnification) return std::nullopt;
    pixel->value /= magnification->value;
    break;
  }
  return pixel;
}

Instrument dxchange_instrument(const Hierarchy& file) {
  const std::string instrument = "/measurement/instrument";
  const Reading at_sample = first_reading(
      file, instrument,
      {"/objective/resolution", "/detection_system/objective/resolution", "/detector/actual_pixel_size_x"});
  return {at_sample ? at_sample : camera_pixel_at_sample(file, instrument),
          first_reading(file, instrument,
                        {"/detector_motor_stack/setup/z", "/sample_motor_stack/detector_distance",
                         "/sample/detector_distance", "/detector/distance"}),
          first_reading(file, instrument, {"/monochromator/energy"})};
}

}  // namespace

void read_instrument(const Hierarchy& file, const ScanPaths& paths, ScanParts& parts) {
  if (paths.convention.empty()) return;
  const bool is_nxtomo = paths.convention == "NXtomo";
  Instrument found = is_nxtomo ? nxtomo_instrument(file, paths.entry) : dxchange_instrument(file);
  parts.description.pixel_size = found.pixel_size;
  parts.description.distance = found.distance;
  parts.description.energy = found.energy;

  // The one unit that ESRF's readers have always assumed. For lengths they have changed theirs.
  if (found.energy && found.energy->unit.empty() && is_nxtomo && esrf_version(file, paths.entry))
    found.energy->unit = "keV";
  Acquisition& acquisition = parts.acquisition;
  acquisition.pixel_size = plausible(converted(found.pixel_size, micrometres_in), 1e-4, 1e4);
  if (const auto micrometres = plausible(converted(found.distance, micrometres_in), 1, 1e9))
    acquisition.distance = *micrometres / 1e6;
  acquisition.energy = plausible(converted(found.energy, kiloelectronvolts_in), 0.05, 2000);
}

}  // namespace sinoflow::loaders
