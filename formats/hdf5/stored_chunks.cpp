#include "formats/hdf5/stored_chunks.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/hdf5/item_types.hpp"
#include "formats/hdf5/library.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

ArrayLayout checked_layout(const Dataset& dataset, const Extent& chunk, SampleType sample) {
  if (!is_within(dataset.extent(), sample.size, 1_GiB << 20U))
    throw Error(fmt::format("{} declares more than 1 PiB of values, which is the limit", dataset.name()));
  if (!is_within(chunk, sample.size, 4_GiB))
    throw Error(fmt::format("{} declares chunks of more than 4 GiB, which is the limit", dataset.name()));
  return {dataset.extent(), chunk, sample};
}

std::string chunk_at(const Extent& corner) {
  return fmt::format("the chunk at [{}]", fmt::join(corner, ", "));
}

std::string damage_in(const std::string& name, const Extent& corner) {
  return fmt::format("{}{} is damaged, in {}",
                     corner.size() == 3 ? fmt::format("frame {} of ", corner[0]) : "", name,
                     chunk_at(corner));
}

Bytes item_bytes(const Dataset& dataset) {
  const Lock lock;
  return H5Tget_size(*dataset.type());
}

}  // namespace

// It grows from the last axis on. From a single value, that gives one run of a file.
ArrayLayout layout_in_slabs(const Dataset& dataset, const Extent& granule, SampleType sample) {
  constexpr Bytes slab_bytes = 4_MiB;
  ArrayLayout layout = checked_layout(dataset, granule, sample);
  for (std::size_t axis = layout.chunk.size(); axis-- > 0;) {
    const std::size_t count = std::max<std::size_t>(divide_up(layout.extent[axis], layout.chunk[axis]), 1);
    const std::size_t slabs = divide_up(count, std::max<std::size_t>(slab_bytes / layout.chunk_bytes(), 1));
    layout.chunk[axis] *= divide_up(count, slabs);
    if (slabs > 1) break;
  }
  return layout;
}

StoredChunks::StoredChunks(Dataset dataset, SampleType sample)
    : dataset_(std::move(dataset)),
      storage_(dataset_.storage()),
      layout_(storage_.kind == Storage::Kind::chunked
                  ? checked_layout(dataset_, storage_.chunk, sample)
                  : layout_in_slabs(dataset_, Extent(dataset_.extent().size(), 1), sample)),
      stored_(dataset_.stored_type()),
      file_(dataset_.file()),
      file_size_(std::filesystem::file_size(dataset_.file())),
      chain_{storage_.filters, item_bytes(dataset_), product(layout_.chunk) * item_bytes(dataset_)} {
  file_.require_no_writer();
  if (!storage_.filters.empty()) buffers_ = chain_.buffer_sizes(largest_stored());
}

std::optional<ChunkPlace> StoredChunks::locate(const Extent& corner) const {
  const std::optional<ChunkPlace> place = dataset_.locate(storage_, corner);
  if (!place) return place;
  const bool is_in_file =
      storage_.segments.empty() || storage_.segments.front().file == file_.path().native();
  const Bytes size = !storage_.segments.empty()      ? storage_.segments.front().bytes.size()
                     : storage_.filter_names.empty() ? chain_.chunk_bytes
                                                     : place->size;
  if (is_in_file && storage_.kind != Storage::Kind::compact &&
      (place->offset > file_size_ || size > file_size_ - place->offset)) {
    throw Error(fmt::format("{} is truncated: {} lies past the end of the file", name(), chunk_at(corner)),
                "Copy the file again, or wait until it is written.");
  }
  return place;
}

/// More than any filter adds to data that it cannot compress. The true figure would take a walk over all
/// chunks, and would differ from one length of a dataset to another.
Bytes StoredChunks::largest_stored() const {
  const Bytes size = chain_.chunk_bytes;
  return size + size / 64 + std::min(size, 1_MiB) + 4_KiB;
}

CodingBytes StoredChunks::decoding() const {
  const Bytes wider_items = chain_.chunk_bytes > layout_.chunk_bytes() ? chain_.chunk_bytes : 0;
  return {.scratch = round_up(buffers_[0], cache_line) + round_up(buffers_[1], cache_line) + wider_items,
          // The library holds a chunk as stored, and decodes it into a buffer that it doubles until it fits.
          .codec = storage_.needs_library ? 4 * chain_.chunk_bytes : chain_.codec_bytes()};
}

bool StoredChunks::read(const Extent& index, std::span<std::byte> values,
                        std::span<std::byte> scratch) const {
  const Box box = layout_.covered_by(index);
  values = values.first(layout_.chunk_bytes());
  const std::optional<ChunkPlace> place = locate(box.corner);
  if (!place) {
    fill_with(dataset_.fill_value(layout_.sample), values);
    return false;
  }
  const std::span<std::byte> items = chain_.chunk_bytes > values.size()
                                         ? scratch.first(decoding().scratch).last(chain_.chunk_bytes)
                                         : values.first(chain_.chunk_bytes);
  if (storage_.needs_library) {
    read_through_library(box, items);
  } else if (storage_.kind == Storage::Kind::contiguous) {
    read_slab(box, items);
  } else if (storage_.filters.empty()) {
    file_.read(place->offset, items);
  } else {
    decode(box, *place, items, scratch);
  }

  const SampleType sample = layout_.sample;
  if (stored_ && stored_->kind == sample.kind && stored_->size == sample.size &&
      sample.kind != SampleType::Kind::text) {
    if (stored_->swapped) swap_bytes(items, *stored_);
    return true;
  }
  convert_items(*dataset_.type(), sample, product(layout_.chunk), items.data(),
                Attempt("cannot read " + name()));
  if (items.data() != values.data()) std::ranges::copy(items.first(values.size()), values.begin());
  return true;
}

void StoredChunks::read_slab(const Box& box, std::span<std::byte> items) const {
  const Bytes first = Box::whole(layout_.extent).ordinal(box.corner) * chain_.sample_size;
  const Range wanted{first, first + box.count() * chain_.sample_size};
  const auto end_of = [](const Segment& segment) { return segment.bytes.end; };
  for (auto segment = std::ranges::upper_bound(storage_.segments, first, {}, end_of);
       segment != storage_.segments.end() && segment->bytes.begin < wanted.end; ++segment) {
    const Range part = wanted.overlap(segment->bytes);
    std::optional<InputFile> external;
    (segment->file == file_.path().native() ? file_ : external.emplace(segment->file))
        .read(segment->offset + part.begin - segment->bytes.begin,
              items.subspan(part.begin - first, part.size()));
  }
  std::ranges::fill(items.subspan(wanted.size()), std::byte{0});
}

void StoredChunks::decode(const Box& box, const ChunkPlace& place, std::span<std::byte> items,
                          std::span<std::byte> scratch) const {
  const auto damaged = [&](std::string_view cause) {
    return Error(fmt::format("{}: {}", damage_in(name(), box.corner), cause));
  };
  if (place.size > largest_stored()) throw damaged("it is longer than its shape allows");
  file_.read(place.offset, scratch.first(place.size));
  const std::array buffers{scratch.first(buffers_[0]),
                           scratch.subspan(round_up(buffers_[0], cache_line), buffers_[1])};
  try {
    chain_.decode_into(items, buffers, place.size, place.skipped_filters);
  } catch (const Error& error) {
    throw damaged(error.what());
  }
}

void StoredChunks::read_through_library(const Box& box, std::span<std::byte> items) const {
  std::array<hsize_t, H5S_MAX_RANK> origin{}, start{}, count{}, chunk{};
  std::ranges::copy(box.corner, start.begin());
  std::ranges::copy(box.size, count.begin());
  std::ranges::copy(layout_.chunk, chunk.begin());
  std::ranges::fill(items, std::byte{0});

  const Lock lock;
  const Attempt attempt(damage_in(name(), box.corner));
  const Handle stored = attempt.own(H5Dget_space(*dataset_.handle()));
  const Handle memory =
      attempt.own(H5Screate_simple(static_cast<int>(box.size.size()), chunk.data(), nullptr));
  if (!box.size.empty()) {
    attempt(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    attempt(H5Sselect_hyperslab(*memory, H5S_SELECT_SET, origin.data(), nullptr, count.data(), nullptr));
  }
  attempt(H5Dread(*dataset_.handle(), *dataset_.type(), *memory, *stored, H5P_DEFAULT, items.data()));
}

}  // namespace sinoflow::inline formats::hdf5
