#include "cli/moments/inputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/file.hpp"
#include "formats/hdf5/objects.hpp"
#include "formats/hdf5/virtual_gaps.hpp"
#include "formats/zarr/store.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::moments {
namespace {

std::string tuple_text(const Extent& extent) { return fmt::format("({})", fmt::join(extent, ", ")); }

std::vector<std::string> plain_names(const std::vector<std::string>& given) {
  if (given.size() > most_arrays)
    throw Error(fmt::format("{} arrays are named, but the limit is {}", given.size(), most_arrays));
  std::vector<std::string> names;
  for (const std::string& path : given) {
    std::string name;
    for (const std::filesystem::path& part : std::filesystem::path(path).relative_path()) {
      if (part == "..")
        throw Error(fmt::format("the name '{}' has '..' in it", path), "Give the plain path.");
      if (!part.empty() && part != ".") name += (name.empty() ? "" : "/") + part.string();
    }
    if (std::ranges::find(names, name) != names.end())
      throw Error(fmt::format("'{}' is named twice", path),
                  "Name it once: its square is among the products.");
    names.push_back(name);
  }
  return names;
}

std::size_t axis_of(const ChunkSource& array, int given) {
  const Extent& extent = array.layout().extent;
  const auto rank = static_cast<int>(extent.size());
  if (given < -rank || given >= rank) {
    throw Error(
        fmt::format("{} has the shape {}, and so no axis {}", array.name(), tuple_text(extent), given),
        rank == 0 ? "" : fmt::format("Give an --axis from {} to {}.", -rank, rank - 1));
  }
  const std::size_t axis = given < 0 ? given + rank : given;
  if (extent[axis] == 0) throw Error(fmt::format("{} has no values along axis {}", array.name(), given));
  return axis;
}

/// HDF5 gives the fill value for a chunk that an aborted writer never reached.
void require_stored(const hdf5::Dataset& dataset) {
  const hdf5::Storage storage = dataset.storage();
  if (storage.chunk.empty() || dataset.size() == 0) return;
  Box::whole(dataset.extent()).for_each_piece(storage.chunk, [&](const Box& chunk) {
    if (dataset.locate(storage, chunk.corner)) return;
    throw Error(fmt::format("{} is incomplete: the chunk at {} was never written", dataset.name(),
                            tuple_text(chunk.corner)));
  });
}

void add(Inputs& inputs, std::unique_ptr<ChunkSource> array, int axis) {
  if (inputs.arrays.empty()) {
    inputs.axis = axis_of(*array, axis);
  } else if (array->layout().extent != inputs.extent()) {
    throw Error(
        fmt::format("{} has the shape {}, but {} has {}", array->name(), tuple_text(array->layout().extent),
                    inputs.arrays.front()->name(), tuple_text(inputs.extent())),
        "Reduce arrays of different shapes one by one.");
  }
  inputs.arrays.push_back(std::move(array));
}

/// For the last array added. A float's `_FillValue` is nearly always NaN, which has its own rule.
void warn_of_packing(Inputs& inputs, const std::vector<std::string>& attributes) {
  const ChunkSource& array = *inputs.arrays.back();
  for (const std::string& name : attributes) {
    const bool masks = name == "missing_value" ||
                       (name == "_FillValue" && array.layout().sample.kind != SampleType::Kind::real);
    if (!masks && name != "scale_factor" && name != "add_offset") continue;
    inputs.warnings.push_back(fmt::format(
        "{} has a '{}', which is not applied: the moments are of the stored values", array.name(), name));
  }
}

}  // namespace

Inputs open_inputs(const MomentsOptions& options) {
  Inputs inputs;
  inputs.names = plain_names(options.names);
  if (!std::filesystem::exists(options.store)) throw Error(options.store.string() + " does not exist");
  if (std::filesystem::is_directory(options.store)) {
    const zarr::Store store(options.store);
    for (const std::string& name : inputs.names) {
      const zarr::Array array = store.open(name);
      add(inputs, array.chunks(), options.axis);
      std::vector<std::string> attributes;
      for (const Value::Entry& attribute : array.attributes().map()) attributes.push_back(attribute.key);
      warn_of_packing(inputs, attributes);
    }
    // A store may be one array, whose results need a name too.
    std::ranges::replace(inputs.names, std::string(), std::string("array"));
    return inputs;
  }
  const hdf5::File file(options.store);
  for (const std::string& name : inputs.names) {
    const hdf5::Dataset dataset = file.open(name);
    add(inputs, hdf5::chunks_of(dataset), options.axis);
    warn_of_packing(inputs, hdf5::attribute_names(file, name));
    require_stored(dataset);
    hdf5::require_mapped_along(dataset, inputs.axis);
    hdf5::require_even_gaps(dataset, inputs.axis);
  }
  return inputs;
}

}  // namespace sinoflow::moments
