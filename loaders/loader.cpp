#include "loaders/loader.hpp"

#include <algorithm>

#include "loaders/hdf5/hdf5_scan.hpp"
#include "loaders/input_format.hpp"

namespace sinoflow {
namespace {

Value::Map default_parameters() {
  const Value whole_axis(Value::Map{{"start", {}}, {"stop", {}}});
  return {
      {"data_path", "auto"},
      {"image_key_path", "auto"},
      {"rotation_angles", "auto"},
      {"darks", {}},
      {"flats", {}},
      {"preview", Value::Map{{"angles", whole_axis}, {"detector_y", whole_axis}, {"detector_x", whole_axis}}},
      {"continuous_scan_subset", {}}};
}

}  // namespace

Value check_loader(const Value& parameters) {
  parse_loader_options(parameters);
  Value::Map filled = default_parameters();
  if (!parameters.is_null()) {
    for (const Value::Entry& given : parameters.map()) {
      const auto known = std::ranges::find(filled, given.key, &Value::Entry::key);
      (known != filled.end() ? *known : filled.emplace_back()) = given;
    }
  }
  Value result(std::move(filled));
  result.where = parameters.where;
  return result;
}

std::unique_ptr<Scan> open_scan(const std::filesystem::path& scan, const Value& parameters,
                                std::optional<Range> continuous_scan_subset) {
  LoaderOptions options = parse_loader_options(parameters);
  if (continuous_scan_subset) {
    options.frames = {.subject = "--continuous-scan-subset",
                      .start = {Bound::Anchor::index, continuous_scan_subset->begin},
                      .stop = {Bound::Anchor::index, continuous_scan_subset->end}};
  }
  require_hdf5(scan, "scan");
  return scan_from(open_hdf5_scan(scan, options));
}

}  // namespace sinoflow
