#include "engine/moments/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/convert/converted_chunks.hpp"
#include "formats/arrays/samples.hpp"
#include "formats/hdf5/file.hpp"
#include "loaders/frames/hierarchy.hpp"
#include "loaders/nexus/open_hierarchy.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/quantity.hpp"

namespace sinoflow::engine::moments {
namespace {

struct MaskedPacking : Packing {
  std::vector<double> missing;
};

void unpack(std::span<std::byte> chunk, SampleType stored, const MaskedPacking& packing) {
  with_sample(stored, [&]<class T>(T item) {
    // From the end, since the values grow where they lie.
    for (std::size_t at = chunk.size() / sizeof(double); at-- > 0;) {
      std::memcpy(&item, &chunk[at * sizeof item], sizeof item);
      const auto number = static_cast<double>(item);
      const double value =
          std::ranges::count(packing.missing, number) > 0 ? NAN : number * packing.scale + packing.offset;
      std::memcpy(&chunk[at * sizeof value], &value, sizeof value);
    }
  });
}

/// The values that those of `stored` stand for by the CF conventions: scaled and offset, and NaN where they
/// are marked as missing. `path` leads to its attributes.
std::unique_ptr<ChunkSource> unpacked(std::unique_ptr<ChunkSource> stored, const loaders::Hierarchy& file,
                                      const std::string& path) {
  const auto numbers = [&](const char* key) {
    const Value value = file.attribute(path, key);
    std::vector<double> found;
    // The second is how xarray writes NaN in Zarr 3.
    if (value.is_null() || value.is_word("NaN") || value.is_word("AAAAAAAA+H8=")) return found;
    for (const Value& item : value.kind() == Value::Kind::list ? value.list() : Value::List(1, value)) {
      if (!item.is_number())
        throw Error(
            fmt::format("the {} of {} is {}, but must be a number", key, stored->name(), value.to_yaml()));
      if (!std::isnan(item.real())) found.push_back(item.real());
    }
    return found;
  };
  MaskedPacking packing{{}, numbers("missing_value")};
  std::ranges::copy(numbers("_FillValue"), std::back_inserter(packing.missing));
  for (const double scale : numbers("scale_factor")) packing.scale = scale;
  for (const double offset : numbers("add_offset")) packing.offset = offset;
  if (packing.scale == 1 && packing.offset == 0 && packing.missing.empty()) return stored;
  const SampleType sample = stored->layout().sample;
  if (sample == SampleType::of(DType::f32)) {
    for (double& mark : packing.missing) mark = static_cast<float>(mark);
  }
  return std::make_unique<ConvertedChunks>(
      std::move(stored), SampleType{SampleType::Kind::real, sizeof(double)}, 0,
      [=](std::span<std::byte> chunk) { unpack(chunk, sample, packing); });
}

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

}  // namespace

Inputs open_inputs(const MomentsOptions& options) {
  Inputs inputs;
  inputs.names = plain_names(options.names);
  if (!is_address(options.store) && !std::filesystem::exists(options.store))
    throw Error(options.store.string() + " does not exist");
  const std::unique_ptr<loaders::Hierarchy> store = loaders::open_hierarchy(options.store);
  for (const std::string& name : inputs.names) {
    const std::unique_ptr<loaders::StoredArray> array = store->open(name);
    inputs.axis = axis_of(array->name(), array->extent(), options.axis);
    const ChunkSource& added =
        *inputs.arrays.emplace_back(unpacked(array->complete_chunks(inputs.axis), *store, name));
    if (added.layout().extent != inputs.extent()) {
      throw Error(
          fmt::format("{} has the shape {}, but {} has {}", added.name(), tuple_text(added.layout().extent),
                      inputs.arrays.front()->name(), tuple_text(inputs.extent())),
          "Reduce arrays of different shapes one by one.");
    }
  }
  hdf5::release_closed_files();
  // A store may be one array, whose results need a name too.
  std::ranges::replace(inputs.names, std::string(), std::string("array"));
  return inputs;
}

}  // namespace sinoflow::engine::moments
