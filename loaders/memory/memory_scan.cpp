#include "loaders/memory/memory_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/storage/checksum.hpp"
#include "loaders/frames/appearance.hpp"
#include "loaders/frames/corrected_stack.hpp"
#include "loaders/frames/selection.hpp"
#include "loaders/frames/thinning.hpp"
#include "loaders/memory/array_frames.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

void check_array(const FrameArray& array, const std::string& name, const Shape& scan) {
  const Shape& shape = array.shape;
  if (array.sample.kind > SampleType::Kind::real || array.sample.size > sizeof(double))
    throw Error(fmt::format("the {} are {}", name, type_name(array.sample)),
                "Give integers or floats of up to 64 bits.");
  if (shape.voxels() == 0)
    throw Error(fmt::format("the {} are empty: {} x {} x {}", name, shape.angles, shape.rows, shape.columns));
  if (shape.rows != scan.rows || shape.columns != scan.columns) {
    throw Error(fmt::format("the {} are {} x {}, but the projections are {} x {}", name, shape.rows,
                            shape.columns, scan.rows, scan.columns),
                "Crop them alike.");
  }
}

void check_degrees(const std::vector<double>& degrees, std::size_t projections) {
  if (degrees.size() != projections) {
    throw Error(fmt::format("there are {} angles for {} projections", degrees.size(), projections),
                "Give one for each. The axes are (angles, rows, columns).");
  }
  if (!std::ranges::all_of(degrees, [](double angle) { return std::isfinite(angle); }))
    throw Error("an angle is not a finite number", "Leave out that projection.");
  // As for a file that names no unit.
  const auto [least, greatest] = std::ranges::minmax(degrees);
  const double span = greatest - least;
  if (projections > 1 && (span < just_over_a_turn || may_be_turns_in_radians(span, projections))) {
    throw Error(fmt::format("the angles span only {:.4g} degrees", span),
                "They must be in degrees. For radians, give np.degrees(angles).");
  }
}

void refuse_file_options(const LoaderOptions& options) {
  const auto is_in_file = [](const ReferenceOptions& references) {
    return references.origin == ReferenceOptions::Origin::named || !references.ignored.empty();
  };
  if (options.data_path || options.key_path || options.angle_path || options.even_angles ||
      options.angles_file || options.sinograms || is_in_file(options.darks) || is_in_file(options.flats)) {
    throw Error("the loader says where the frames or the angles are, but the scan is in memory",
                "Leave out those parameters. Its 'preview' may stay.");
  }
}

std::unique_ptr<FrameStack> stack_of_array(const FrameArray& array, bool is_processed) {
  const bool has_gaps =
      !is_processed && array.sample.kind == SampleType::Kind::unsigned_integer && array.sample.size == 4;
  return corrected(stack_in_memory(array, is_processed),
                   {.no_data = has_gaps ? std::optional(no_data_in_uint32) : std::nullopt});
}

}  // namespace

ScanParts open_memory_scan(const ScanArrays& arrays, const LoaderOptions& options) {
  refuse_file_options(options);
  const Shape& shape = arrays.projections.shape;
  check_array(arrays.projections, arrays.are_processed ? "data" : "projections", shape);
  check_degrees(arrays.degrees, shape.angles);

  ScanParts parts{.are_slices = arrays.are_slices};
  const Range frames = resolve(options.frames, shape.angles, "projection", parts.warnings);
  parts.crop = {resolve(options.rows, shape.rows, "row", parts.warnings),
                resolve(options.columns, shape.columns, "column", parts.warnings)};
  const Thinning thinning(indices_of(frames), options, parts.warnings);
  const std::unique_ptr<FrameStack> stack = stack_of_array(arrays.projections, arrays.are_processed);
  parts.projections = stack->select(thinning.frames(), parts.crop);
  for (const double angle : std::span(arrays.degrees).subspan(frames.begin, frames.size()))
    parts.angles.push_back(angle * one_degree);

  const auto references = [&](const std::optional<FrameArray>& array,
                              const ReferenceOptions& choice) -> std::unique_ptr<Frames> {
    if (!array || choice.origin == ReferenceOptions::Origin::none) return nullptr;
    check_array(*array, choice.noun + "s", shape);
    return stack_of_array(*array, false)->select(indices_of({0, array->shape.angles}), parts.crop);
  };
  parts.darks = references(arrays.darks, options.darks);
  parts.flats = references(arrays.flats, options.flats);
  thinning.apply(parts);
  if (!arrays.are_processed) judge_values(*stack, thinning.frames(), options, parts);

  ScanDescription& description = parts.description;
  description.format = "memory";
  description.shape = {shape.angles, shape.rows, shape.columns};
  description.type = type_name(arrays.projections.sample);
  description.darks = parts.darks ? parts.darks->layout().shape.angles : 0;
  description.flats = parts.flats ? parts.flats->layout().shape.angles : 0;
  description.angle_unit = "degrees";
  return parts;
}

std::uint64_t checksum_of(const ScanArrays& arrays, Workers& workers) {
  const std::array sums{checksum_of(arrays.projections, workers),
                        arrays.darks ? checksum_of(*arrays.darks, workers) : 0,
                        arrays.flats ? checksum_of(*arrays.flats, workers) : 0};
  return checksum(std::as_bytes(std::span(arrays.degrees)), checksum(std::as_bytes(std::span(sums)), 0));
}

}  // namespace sinoflow::loaders
