#include "engine/moments/inputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/moments/unpacking.hpp"
#include "formats/hdf5/file.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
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

std::size_t axis_of(const std::string& name, const Extent& extent, int given) {
  const auto rank = static_cast<int>(extent.size());
  if (given < -rank || given >= rank) {
    throw Error(fmt::format("{} has the shape {}, and so no axis {}", name, tuple_text(extent), given),
                rank == 0 ? "" : fmt::format("Give an --axis from {} to {}.", -rank, rank - 1));
  }
  const std::size_t axis = given < 0 ? given + rank : given;
  if (extent[axis] == 0) throw Error(fmt::format("{} has no values along axis {}", name, given));
  return axis;
}

void add(Inputs& inputs, std::unique_ptr<ChunkSource> array, int axis) {
  if (inputs.arrays.empty()) {
    inputs.axis = axis_of(array->name(), array->layout().extent, axis);
  } else if (array->layout().extent != inputs.extent()) {
    throw Error(
        fmt::format("{} has the shape {}, but {} has {}", array->name(), tuple_text(array->layout().extent),
                    inputs.arrays.front()->name(), tuple_text(inputs.extent())),
        "Reduce arrays of different shapes one by one.");
  }
  inputs.arrays.push_back(std::move(array));
}

}  // namespace

Inputs open_inputs(const MomentsOptions& options) {
  Inputs inputs;
  inputs.names = plain_names(options.names);
  if (!std::filesystem::exists(options.store)) throw Error(options.store.string() + " does not exist");
  const std::unique_ptr<Hierarchy> store = open_hierarchy(options.store);
  for (const std::string& name : inputs.names) {
    const std::unique_ptr<StoredArray> array = store->open(name);
    const std::size_t axis = axis_of(array->name(), array->extent(), options.axis);
    add(inputs, unpacked(array->complete_chunks(axis), *store, name), options.axis);
  }
  hdf5::release_closed_files();
  // A store may be one array, whose results need a name too.
  std::ranges::replace(inputs.names, std::string(), std::string("array"));
  return inputs;
}

}  // namespace sinoflow::moments
