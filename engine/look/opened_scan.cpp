#include "engine/look/opened_scan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "formats/arrays/volume_marks.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow::engine {
namespace {

template <class Items>
Value list_of(const Items& items) {
  return Value::List(items.begin(), items.end());
}

Value quantity(const std::optional<loaders::ScanDescription::Quantity>& recorded) {
  if (!recorded) return {};
  return Value::Map{{"value", recorded->value},
                    {"unit", recorded->unit.empty() ? Value() : Value(recorded->unit)}};
}

Value as_used(const Acquisition& acquisition) {
  const auto or_null = [](std::optional<double> number) { return number ? Value(*number) : Value(); };
  Value shifts;
  if (acquisition.shifts) {
    const auto [least, greatest] = std::ranges::minmax(*acquisition.shifts);
    shifts = Value::Map{{"min_pixels", least}, {"max_pixels", greatest}};
  }
  const std::string& fault = acquisition.translation_fault;
  return Value::Map{{"pixel_size_um", or_null(acquisition.pixel_size)},
                    {"distance_m", or_null(acquisition.distance)},
                    {"energy_kev", or_null(acquisition.energy)},
                    {"shifts", shifts},
                    {"travel_rows", acquisition.travel},
                    {"translation_fault", fault.empty() ? Value() : Value(fault)}};
}

Value angle_range(const Angles& angles, const std::string& stored_unit) {
  const auto degrees = [](double radians) { return std::round(radians * 180e6 / std::numbers::pi) / 1e6; };
  const auto [least, greatest] = std::minmax_element(angles.begin(), angles.end());
  return Value::Map{
      {"min_degrees", degrees(*least)}, {"max_degrees", degrees(*greatest)}, {"unit", stored_unit}};
}

Value volume_facts(const Volume& volume) {
  Value::Map facts = marks_of(volume, true);
  facts.insert(facts.begin(),
               {"shape", Value::List{volume.shape.rows, volume.shape.angles, volume.shape.columns}});
  return facts;
}

Value description_of(const loaders::ScanDescription& found, const Scan& opened) {
  const Volume& volume = opened.layout().volume;
  std::vector<std::string> recorded = opened.layout().corrections;
  recorded.insert(recorded.end(), found.exposures.begin(), found.exposures.end());
  return Value::Map{
      {"format_version", inspection_format_version},
      {"interpreted", true},
      {"format", found.format},
      {"convention", found.convention.empty() ? Value() : Value(found.convention)},
      {"paths", found.paths},
      {"shape", list_of(found.shape)},
      {"type", found.type},
      {"chunks", found.chunks.empty() ? Value() : list_of(found.chunks)},
      {"compression", list_of(found.compression)},
      {"volume", volume.is_reconstructed ? volume_facts(volume) : Value()},
      {"projections", volume.is_reconstructed ? 0 : volume.shape.angles},
      {"darks", found.darks},
      {"flats", found.flats},
      {"loaded_bytes", volume.bytes()},
      {"angles", volume.is_reconstructed ? Value() : angle_range(volume.angles, found.angle_unit)},
      {"pixel_size", quantity(found.pixel_size)},
      {"distance", quantity(found.distance)},
      {"energy", quantity(found.energy)},
      {"acquisition", as_used(volume.acquisition)},
      {"recorded", list_of(recorded)},
      {"warnings", list_of(opened.warnings())},
      {"loader_step", Value()}};
}

HeldVolume read_slice(const Scan& scan, Pattern pattern, std::size_t index) {
  Volume volume = scan.layout().volume;
  volume.shape = volume.shape.with_slices(pattern, 1);
  HeldVolume held({}, volume, pattern);
  Block block = held.block();
  block.slices = {index, index + 1};

  constexpr std::size_t most_cores = 8;
  const IoLimits limits{threads_within_ulimit(std::min(usable_cores(), most_cores)),
                        requests_within_ulimit(IoLimits::most_waiting / 4)};
  Workers workers(limits.cores);
  const IoPool pool(limits);
  MemoryBudget budget(scan.layout().reading.total(limits));
  scan.open(budget, workers)->read(block);
  return held;
}

}  // namespace

OpenedScan::OpenedScan(const loaders::ScanInput& input, const Value& parameters) {
  loaders::Inspection found = loaders::inspect_scan(input, parameters);
  scan_ = std::move(found.scan);
  description_ = description_of(found.description, *scan_);
}

HeldVolume OpenedScan::slice(Pattern pattern, std::size_t index) const {
  scan_->require_unchanged();
  return read_slice(*scan_, pattern, index);
}

HeldVolume OpenedScan::thinned_sinogram(std::size_t row, std::size_t most_views) const {
  scan_->require_unchanged();
  const std::size_t all = volume().shape.angles;
  std::vector<std::size_t> views;
  for (std::size_t view = 0; view < all; view += divide_up(all, most_views)) views.push_back(view);
  return read_slice(*scan_->part(views, {row}), Pattern::sinogram, 0);
}

}  // namespace sinoflow::engine
