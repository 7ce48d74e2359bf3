#include "formats/hdf5/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <limits>
#include <utility>

#include "formats/hdf5/driver.hpp"
#include "formats/hdf5/filters.hpp"
#include "formats/hdf5/item_types.hpp"
#include "formats/hdf5/linked_files.hpp"
#include "formats/storage/inputs.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

Attempt reading(const std::string& name) { return Attempt("cannot read " + name); }

/// The library would look for these files in the working folder, and read zeros past the end of a short one.
std::vector<Segment> external_segments(const Dataset& dataset, hid_t creation, Bytes size) {
  const Attempt attempt = reading(dataset.name());
  std::vector<Segment> segments;
  Bytes done = 0;
  for (int index = 0; index < attempt(H5Pget_external_count(creation)) && done < size; ++index) {
    std::array<char, PATH_MAX + 1> name{};
    off_t offset = 0;
    hsize_t most = 0;
    attempt(H5Pget_external(creation, index, PATH_MAX, name.data(), &offset, &most));
    const auto file = find_linked_file(dataset.file(), name.data(), Link::external_storage);
    if (!file) {
      throw Error(
          fmt::format("{} has external storage, and its file {} is missing", dataset.name(), name.data()),
          fmt::format("Put that file beside {}.", dataset.file().string()));
    }
    note_input(*file);
    const Bytes length = std::min<Bytes>(most, size - done);
    if (const Bytes has = std::filesystem::file_size(*file);
        has < length || std::cmp_less(has - length, offset)) {
      throw Error(fmt::format("{} is truncated: its external storage {} has only {} of {} bytes",
                              dataset.name(), file->string(), has, offset + length),
                  "Copy the file again, or wait until it is written.");
    }
    segments.push_back({*file, static_cast<Bytes>(offset), {done, done + length}});
    done += length;
  }
  if (done < size)
    throw Error(dataset.name() + " is damaged: its external storage is smaller than its shape");
  return segments;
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
  identity_ = identity_of(**handle_, attempt);
  const Handle space = attempt.own(H5Dget_space(**handle_));
  require_resources();  // For an unlimited extent it opens the sources, and passes over those that fail.
  extent_ = extent_of_space(*space, attempt);
  // A copy, since a named type would keep the file open.
  type_ = std::make_shared<Handle>(attempt.own(H5Tcopy(*attempt.own(H5Dget_type(**handle_)))));

  Shared shared;
  const Handle creation = attempt.own(H5Dget_create_plist(**handle_));
  H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
  attempt(H5Pfill_value_defined(*creation, &status));
  if (status == H5D_FILL_VALUE_USER_DEFINED && item_type(Items::as_stored)) {
    shared.fill.resize(H5Tget_size(**type_));
    attempt(H5Pget_fill_value(*creation, **type_, shared.fill.data()));
  }
  if (attempt(H5Pget_layout(*creation)) == H5D_VIRTUAL) {
    shared.mappings = read_mappings(creation, extent_, name_, file_);
    handle_.reset();
  }
  shared_ = std::make_shared<const Shared>(std::move(shared));
}

std::size_t Dataset::size() const {
  std::size_t count = 1;
  for (const std::size_t length : extent_) {
    if (__builtin_mul_overflow(count, length, &count)) return std::numeric_limits<std::size_t>::max();
  }
  return count;
}

std::optional<SampleType> Dataset::item_type(Items items) const {
  const Lock lock;
  return read_as(**type_, items, reading(name_));
}

std::optional<SampleType> Dataset::stored_type() const {
  const Lock lock;
  return has_padding(**type_) ? std::nullopt : sample_of(**type_, reading(name_));
}

SampleType Dataset::sample_type() const {
  std::optional<SampleType> sample = stored_type();
  if (!sample) sample = item_type(Items::as_numbers);
  if (sample && sample->kind == SampleType::Kind::boolean) return {SampleType::Kind::unsigned_integer, 1};
  if (sample && sample->kind <= SampleType::Kind::real) return *sample;
  throw Error(fmt::format("{} holds neither integers nor floats of up to 64 bits", name_));
}

bool Dataset::is_stored_as(SampleType item) const {
  const Lock lock;
  return H5Tget_size(**type_) == item.size && (H5Tget_class(**type_) != H5T_ENUM || !item.is_ordinary());
}

bool Dataset::holds_text() const {
  const Lock lock;
  return H5Tget_class(**type_) == H5T_STRING;
}

std::vector<std::byte> Dataset::fill_value(SampleType as) const {
  std::vector<std::byte> value = shared_->fill;
  value.resize(std::max(value.size(), as.size));
  if (!shared_->fill.empty()) convert_items(**type_, as, 1, value.data(), reading(name_));
  value.resize(as.size);
  return value;
}

Storage Dataset::storage() const {
  const Lock lock;
  const Attempt attempt = reading(name_);
  const Handle creation = attempt.own(H5Dget_create_plist(**handle_));
  const H5D_layout_t layout = attempt(H5Pget_layout(*creation));
  Storage storage{.chunk = extent_};
  if (layout == H5D_COMPACT) {
    storage.kind = Storage::Kind::compact;
    storage.needs_library = true;
  } else if (layout == H5D_CONTIGUOUS) {
    const Bytes bytes = size() * H5Tget_size(**type_);
    if (attempt(H5Pget_external_count(*creation)) > 0) {
      storage.segments = external_segments(*this, *creation, bytes);
    } else if (H5Dget_storage_size(**handle_) > 0) {
      storage.segments = {{file_, H5Dget_offset(**handle_), {0, bytes}}};
    }
  } else {
    Coordinates chunk{};
    const int rank = attempt(H5Pget_chunk(*creation, chunk.size(), chunk.data()));
    if (std::cmp_not_equal(rank, extent_.size()) || std::count(chunk.begin(), chunk.begin() + rank, 0) > 0)
      throw Error(fmt::format("{} is damaged: its chunks do not fit its shape", name_));
    unsigned options = 0;
    attempt(H5Pget_chunk_opts(*creation, &options));
    storage.kind = Storage::Kind::chunked;
    storage.chunk.assign(chunk.begin(), chunk.begin() + rank);
    storage.plain_edges = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
    read_filters(*creation, name_, storage);
  }
  return storage;
}

std::optional<ChunkPlace> Dataset::locate(const Storage& storage, std::span<const std::size_t> corner) const {
  if (storage.kind == Storage::Kind::compact) return ChunkPlace{};
  if (storage.kind == Storage::Kind::contiguous)
    return storage.segments.empty() ? std::nullopt
                                    : std::optional(ChunkPlace{storage.segments.front().offset});
  const Lock lock;
  Coordinates coordinates{};
  std::ranges::copy(corner, coordinates.begin());
  std::optional<ChunkPlace> place = locate_chunk(**handle_, coordinates.data(), reading(name_));
  for (std::size_t axis = 0; place && storage.plain_edges && axis < corner.size(); ++axis) {
    if (corner[axis] + storage.chunk[axis] > extent_[axis]) place->skipped_filters = ~0U;
  }
  return place;
}

}  // namespace sinoflow::inline formats::hdf5
