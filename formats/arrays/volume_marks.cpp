#include "formats/arrays/volume_marks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/json.hpp"

namespace sinoflow::inline formats {
namespace {

constexpr std::string_view slices_key = "\nsinoflow_slices=";

std::array<std::size_t, 3> axes_in_order(bool slices_first) {
  return slices_first ? std::array<std::size_t, 3>{1, 0, 2} : std::array<std::size_t, 3>{0, 1, 2};
}

std::optional<double> finite_number(const Value& value) {
  return value.is_number() && std::isfinite(value.real()) ? value.number() : std::nullopt;
}

}  // namespace

Value::Map marks_of(const Volume& volume, bool slices_first) {
  const Quantity& quantity = volume.quantity;
  const Placement& placement = volume.placement;
  Value::Map marks;
  if (!quantity.unit.empty()) marks.push_back({"units", quantity.unit});
  if (quantity.packing) {
    marks.push_back({"scale_factor", quantity.packing->scale});
    marks.push_back({"add_offset", quantity.packing->offset});
  }
  if (!volume.is_reconstructed) return marks;
  marks.push_back({"first_row", placement.first_row});
  marks.push_back({"row_step", placement.steps[1]});
  if (placement.height) marks.push_back({"height_um", *placement.height});
  if (!placement.pixel_size) return marks;
  Value::List sizes;
  for (const std::size_t axis : axes_in_order(slices_first)) sizes.emplace_back(placement.voxel_size(axis));
  marks.push_back({"element_size_um", sizes});
  return marks;
}

void read_marks(const Value& marks, bool slices_first, Quantity& quantity, Placement& placement) {
  const auto number = [&](const char* key) { return finite_number(marks.at_or_null(key)); };
  if (const Value& unit = marks.at_or_null("units"); unit.kind() == Value::Kind::text)
    quantity.unit = unit.text();
  if (number("scale_factor") || number("add_offset"))
    quantity.packing = {number("scale_factor").value_or(1), number("add_offset").value_or(0)};
  placement.first_row = std::llround(std::clamp(number("first_row").value_or(0), -1e15, 1e15));
  placement.steps.fill(std::clamp(number("row_step").value_or(1), 1e-6, 1e6));
  placement.height = number("height_um");
  const Value& sizes = marks.at_or_null("element_size_um");
  if (sizes.kind() != Value::Kind::list || sizes.list().size() != 3 ||
      !std::ranges::all_of(sizes.list(), [](const Value& size) { return finite_number(size) > 0; }))
    return;
  const std::array<std::size_t, 3> places = axes_in_order(slices_first);
  const double pixel = sizes.list()[places[1]].real() / placement.steps[1];
  placement.pixel_size = pixel;
  for (const std::size_t axis : {0, 2})
    placement.steps.at(axis) = sizes.list()[places.at(axis)].real() / pixel;
}

// With a resolution in centimetres and the unit "um" here, ImageJ and readers of the tags alone agree.
std::string imagej_text(const Volume& volume, Pattern pattern, std::size_t pages) {
  if (!volume.is_reconstructed) return {};
  const Quantity& quantity = volume.quantity;
  std::string text = "ImageJ=1.11a\n";
  if (pages > 1) text += fmt::format("images={0}\nslices={0}\n", pages);
  if (volume.placement.pixel_size)
    text += fmt::format("unit=um\nspacing={}\n",
                        volume.placement.voxel_size(pattern == Pattern::sinogram ? 1 : 0));
  if (quantity.packing && volume.dtype != DType::f32) {
    const bool is_plain = quantity.unit.size() < 32 &&
                          std::ranges::all_of(quantity.unit, [](char letter) { return letter >= ' '; });
    text += fmt::format("cf=0\nc0={}\nc1={}\nvunit={}\n", quantity.packing->offset, quantity.packing->scale,
                        quantity.unit.empty() || !is_plain ? "Gray Value" : quantity.unit);
  }
  if (pattern != Pattern::sinogram) return text;
  std::string marks = to_json(marks_of(volume, true));
  std::erase(marks, '\n');
  marks.erase(
      std::unique(marks.begin(), marks.end(), [](char one, char next) { return one == ' ' && next == ' '; }),
      marks.end());
  return fmt::format("{}{}{}\n", text, slices_key.substr(1), marks);
}

Value marks_of_slices(std::string_view imagej_text) {
  const std::size_t place = imagej_text.find(slices_key);
  if (place == std::string_view::npos) return {};
  const std::string_view rest = imagej_text.substr(place + slices_key.size());
  return from_json(std::string(rest.substr(0, rest.find('\n')))).value_or(Value());
}

}  // namespace sinoflow::inline formats
