#include "formats/hdf5/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "formats/hdf5/driver.hpp"
#include "formats/hdf5/filters.hpp"
#include "formats/hdf5/item_types.hpp"
#include "formats/hdf5/virtual_sources.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::hdf5 {
namespace {

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

Attempt reading(const std::string& name) { return Attempt("cannot read " + name); }

Coordinates coordinates_of(std::span<const std::size_t> values) {
  Coordinates coordinates{};
  std::ranges::copy(values, coordinates.begin());
  return coordinates;
}

/// `read` fills memory with the one value, in the type that it is given.
std::optional<std::string> single_text(hid_t type, hid_t space, FunctionRef<herr_t(hid_t, void*)> read) {
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return std::nullopt;
  std::string text;
  if (H5Tis_variable_str(type) > 0) {
    char* letters = nullptr;
    if (read(type, static_cast<void*>(&letters)) < 0) return std::nullopt;
    const std::unique_ptr<char, herr_t (*)(void*)> owned(letters, H5free_memory);
    if (owned) text = owned.get();
  } else {
    if (H5Tget_size(type) > 64_KiB) return std::nullopt;
    text.resize(H5Tget_size(type));
    if (read(type, text.data()) < 0) return std::nullopt;
    text.resize(std::min(text.find('\0'), text.size()));
  }
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

/// The library gives the fill value for what was never written, and 0 is both a valid angle and a valid key.
void blank_unwritten(const Dataset& list, const Storage& storage, std::span<double> values) {
  std::vector<bool> written(values.size(), storage.kind != Storage::Kind::mapped);
  if (storage.kind == Storage::Kind::mapped) {
    for (const VirtualSource& source : sources_of(list)) {
      const Range reach = source.to.front().bounds(values.size());
      for (std::size_t index = reach.begin; index < reach.end; ++index) {
        if (source.to.front().ordinal_of(index)) written[index] = true;
      }
    }
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!storage.chunk.empty()) {
      const bool starts_chunk = index % storage.chunk.front() == 0;
      written[index] =
          starts_chunk ? list.locate(storage, std::span(&index, 1)).has_value() : written[index - 1];
    }
    if (!written[index]) values[index] = std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace

Dataset::Dataset(Handle&& handle, const std::filesystem::path& file, const std::string& path)
    : handle_(std::make_shared<Handle>(std::move(handle))),
      name_(fmt::format("'{}' in {}", path, file.string())) {
  const Lock lock;
  file_ = file_name_of(**handle_);
  std::error_code ignored;
  if (!std::filesystem::equivalent(file_, file, ignored))
    name_ += fmt::format(" (linked to {})", file_.string());
  const Attempt attempt = reading(name_);
  const Handle space = attempt.own(H5Dget_space(**handle_));
  Coordinates extent{};
  const int rank = attempt(H5Sget_simple_extent_dims(*space, extent.data(), nullptr));
  extent_.assign(extent.begin(), extent.begin() + rank);
  if (H5Sget_simple_extent_type(*space) == H5S_NULL) extent_ = {0};
}

std::size_t Dataset::size() const {
  std::size_t count = 1;
  for (const std::size_t length : extent_) {
    if (__builtin_mul_overflow(count, length, &count)) return std::numeric_limits<std::size_t>::max();
  }
  return count;
}

SampleType Dataset::sample_type() const {
  const Lock lock;
  const Handle type = reading(name_).own(H5Dget_type(**handle_));
  const std::optional<SampleType> sample = sample_of(*type, reading(name_));
  if (sample && sample->kind == SampleType::Kind::boolean) return {SampleType::Kind::unsigned_integer, 1};
  if (sample && sample->kind <= SampleType::Kind::real && H5Tget_class(*type) != H5T_ENUM) return *sample;
  throw Error(fmt::format("{} holds neither integers of 8, 16, 32 or 64 bits nor floats of 16, 32 or 64 bits",
                          name_));
}

Storage Dataset::storage() const {
  const Lock lock;
  const Attempt attempt = reading(name_);
  const Handle creation = attempt.own(H5Dget_create_plist(**handle_));
  const H5D_layout_t layout = attempt(H5Pget_layout(*creation));
  if (layout == H5D_VIRTUAL) return {.kind = Storage::Kind::mapped};
  if (layout == H5D_CONTIGUOUS && H5Pget_external_count(*creation) == 0) {
    return {.kind = Storage::Kind::contiguous, .chunk = extent_};
  }
  if (layout != H5D_CHUNKED) return {.kind = Storage::Kind::other};

  Coordinates chunk{};
  const int rank = attempt(H5Pget_chunk(*creation, chunk.size(), chunk.data()));
  if (std::cmp_not_equal(rank, extent_.size()) || std::count(chunk.begin(), chunk.begin() + rank, 0) > 0) {
    throw Error(fmt::format("{} is damaged: its chunks do not fit its shape", name_));
  }
  unsigned options = 0;
  attempt(H5Pget_chunk_opts(*creation, &options));
  Storage storage{.kind = Storage::Kind::chunked,
                  .chunk = Extent(chunk.begin(), chunk.begin() + rank),
                  .plain_edges = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0};
  storage.filters = filters_of(*creation, name_);
  return storage;
}

std::optional<ChunkPlace> Dataset::locate(const Storage& storage, std::span<const std::size_t> corner) const {
  const Lock lock;
  if (storage.kind == Storage::Kind::contiguous) {
    if (H5Dget_storage_size(**handle_) == 0) return std::nullopt;
    return ChunkPlace{.offset = H5Dget_offset(**handle_)};
  }
  std::optional<ChunkPlace> place = locate_chunk(**handle_, coordinates_of(corner).data(), reading(name_));
  for (std::size_t axis = 0; place && storage.plain_edges && axis < corner.size(); ++axis) {
    if (corner[axis] + storage.chunk[axis] > extent_[axis]) place->skipped_filters = ~0U;
  }
  return place;
}

std::optional<std::string> Dataset::text() const {
  const Lock lock;
  const Handle type(H5Dget_type(**handle_));
  const Handle space(H5Dget_space(**handle_));
  return single_text(*type, *space, [this](hid_t as, void* memory) {
    return H5Dread(**handle_, as, H5S_ALL, H5S_ALL, H5P_DEFAULT, memory);
  });
}

std::optional<std::string> Dataset::attribute_text(const std::string& attribute) const {
  const Lock lock;
  if (H5Aexists(**handle_, attribute.c_str()) <= 0) return std::nullopt;
  const Handle opened = reading(name_).own(H5Aopen(**handle_, attribute.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(*opened));
  const Handle space(H5Aget_space(*opened));
  return single_text(*type, *space, [&](hid_t as, void* memory) { return H5Aread(*opened, as, memory); });
}

float Dataset::fill_value() const {
  const Lock lock;
  const Attempt attempt = reading(name_);
  const Handle creation = attempt.own(H5Dget_create_plist(**handle_));
  H5D_fill_value_t state{};
  attempt(H5Pfill_value_defined(*creation, &state));
  float value = 0;
  if (state != H5D_FILL_VALUE_UNDEFINED) attempt(H5Pget_fill_value(*creation, H5T_NATIVE_FLOAT, &value));
  return value;
}

std::vector<double> Dataset::numbers() const {
  const Lock lock;
  const Attempt attempt = reading(name_);
  const H5T_class_t kind = H5Tget_class(*attempt.own(H5Dget_type(**handle_)));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
    throw Error(fmt::format("{} does not hold numbers", name_));
  }
  const Storage stored = storage();
  if (stored.kind == Storage::Kind::mapped) require_written(*this);
  std::vector<double> values(size());
  if (values.empty()) return values;
  attempt(H5Dread(**handle_, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));

  if (extent_.size() == 1) blank_unwritten(*this, stored, values);
  return values;
}

void Dataset::read_box(const Extent& corner, const Extent& size, DType dtype, std::byte* values) const {
  const Lock lock;
  const Attempt attempt = reading(name_);
  const Coordinates count = coordinates_of(size);
  const Handle stored = attempt.own(H5Dget_space(**handle_));
  attempt(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, coordinates_of(corner).data(), nullptr, count.data(),
                              nullptr));
  // With any other rank or shape than the selection's, the library copies value by value.
  const Handle memory = attempt.own(H5Screate_simple(static_cast<int>(size.size()), count.data(), nullptr));
  const hid_t type = dtype == DType::u16 ? H5T_NATIVE_UINT16 : H5T_NATIVE_FLOAT;
  attempt(H5Dread(**handle_, type, *memory, *stored, H5P_DEFAULT, values));
}

}  // namespace sinoflow::hdf5
