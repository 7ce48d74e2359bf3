#include "stores/results/zarr/ome_metadata.hpp"

#include <cmath>

namespace sinoflow {
namespace {

Value::List axes(bool have_unit) {
  Value::List list;
  for (const std::string& name : ome_axis_names()) {
    Value::Map axis{{"name", name}, {"type", "space"}};
    if (have_unit) axis.push_back({"unit", "micrometer"});
    list.emplace_back(std::move(axis));
  }
  return list;
}

Value transformation(const char* type, double along_each_axis) {
  return Value::Map{{"type", type}, {type, Value::List(3, along_each_axis)}};
}

Value::List datasets(std::size_t levels, double pixel_size) {
  Value::List list;
  for (std::size_t level = 0; level < levels; ++level) {
    const double size = std::ldexp(pixel_size, static_cast<int>(level));
    // Coordinates are of voxels' centres, and a mean lies in the middle of what it covers.
    const Value::List steps{transformation("scale", size),
                            transformation("translation", (size - pixel_size) / 2)};
    list.emplace_back(Value::Map{{"path", std::to_string(level)}, {"coordinateTransformations", steps}});
  }
  return list;
}

}  // namespace

Value::Map ome_attributes(const std::string& name, int zarr_format, std::size_t levels,
                          std::optional<double> pixel_size) {
  Value::Map image{{"name", name},
                   {"axes", axes(pixel_size.has_value())},
                   {"datasets", datasets(levels, pixel_size.value_or(1))},
                   {"type", "mean"}};
  if (zarr_format == 2) {
    image.push_back({"version", "0.4"});
    return {{"multiscales", Value::List(1, image)}};
  }
  return {{"ome", Value::Map{{"version", "0.5"}, {"multiscales", Value::List(1, image)}}}};
}

}  // namespace sinoflow
