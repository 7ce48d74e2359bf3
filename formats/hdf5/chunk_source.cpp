#include "formats/hdf5/chunk_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "formats/extent_limit.hpp"
#include "formats/hdf5/item_types.hpp"
#include "formats/hdf5/library.hpp"
#include "formats/hdf5/virtual_sources.hpp"
#include "formats/input_file.hpp"
#include "formats/shuffle.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

constexpr Bytes slab_bytes = 4_MiB;
constexpr Bytes largest_chunk = 4_GiB;
constexpr Bytes largest_dataset = 1_GiB << 20U;

/// Grows a chunk by whole multiples, from the last axis on. From a single value, that gives one run of a
/// file.
void grow_to_slab(ArrayLayout& layout) {
  for (std::size_t axis = layout.chunk.size(); axis-- > 0;) {
    const std::size_t count = std::max<std::size_t>(divide_up(layout.extent[axis], layout.chunk[axis]), 1);
    const std::size_t slabs = divide_up(count, std::max<std::size_t>(slab_bytes / layout.chunk_bytes(), 1));
    layout.chunk[axis] *= divide_up(count, slabs);
    if (slabs > 1) return;
  }
}

/// The library decodes a source's chunk anew for each read that touches it.
Extent granule_of(const Dataset& dataset, const Storage& storage) {
  Extent granule(dataset.extent().size(), 1);
  if (storage.kind != Storage::Kind::mapped) return granule;
  const std::vector<VirtualSource> sources = sources_of(dataset);
  if (sources.empty()) return granule;
  const Storage first = open_source(dataset, sources.front()).storage();
  if (first.filters.empty()) return granule;
  for (std::size_t back = 1; back <= std::min(granule.size(), first.chunk.size()); ++back) {
    const std::size_t axis = granule.size() - back;
    granule[axis] =
        std::clamp<std::size_t>(dataset.extent()[axis], 1, first.chunk[first.chunk.size() - back]);
  }
  return granule;
}

Handle stored_type(const Dataset& dataset) {
  return Attempt("cannot read " + dataset.name()).own(H5Dget_type(*dataset.handle()));
}

std::optional<SampleType> stored_sample(const Dataset& dataset) {
  const Lock lock;
  return sample_of(*stored_type(dataset), Attempt("cannot read " + dataset.name()));
}

constexpr SampleType float16{SampleType::Kind::real, 2};

/// Files differ in how they divide the 16 bits.
bool is_any_float16(const Dataset& dataset) {
  const Lock lock;
  const Handle type = stored_type(dataset);
  return H5Tget_class(*type) == H5T_FLOAT && H5Tget_size(*type) == float16.size;
}

ArrayLayout layout_of(const Dataset& dataset, const Storage& storage, SampleType sample) {
  const bool is_chunked = storage.kind == Storage::Kind::chunked;
  ArrayLayout layout{dataset.extent(), is_chunked ? storage.chunk : granule_of(dataset, storage), sample};
  if (!is_within(layout.extent, layout.sample.size, largest_dataset))
    throw Error(fmt::format("{} declares more than 1 PiB of values, which is the limit", dataset.name()));
  if (!is_within(layout.chunk, layout.sample.size, largest_chunk))
    throw Error(fmt::format("{} declares chunks of more than 4 GiB, which is the limit", dataset.name()));
  if (!is_chunked) grow_to_slab(layout);
  return layout;
}

/// The library's type for what is handed over.
Handle native_type(const Dataset& dataset, SampleType sample, const Attempt& attempt) {
  const Handle stored = stored_type(dataset);
  if (H5Tget_class(*stored) == H5T_ENUM) return attempt.own(H5Tget_native_type(*stored, H5T_DIR_ASCEND));
  Handle native = type_of(sample, attempt);
  // The library does not convert between character sets.
  if (sample.kind == SampleType::Kind::text) attempt(H5Tset_cset(*native, H5Tget_cset(*stored)));
  return native;
}

class DatasetSource : public ChunkSource {
 public:
  DatasetSource(const Dataset& dataset, const Storage& storage, SampleType sample)
      : dataset_(dataset), layout_(layout_of(dataset, storage, sample)) {}

  const std::string& name() const override { return dataset_.name(); }
  const ArrayLayout& layout() const override { return layout_; }

 protected:
  const Dataset& dataset() const { return dataset_; }

  Extent corner_of(const Extent& index) const { return Box::of_chunk(index, layout_.chunk).corner; }

  /// Of the part of a chunk that lies in the dataset.
  std::size_t length_from(const Extent& corner, std::size_t axis) const {
    return std::min(layout_.chunk[axis], layout_.extent[axis] - corner[axis]);
  }

 private:
  Dataset dataset_;
  ArrayLayout layout_;
};

/// Chunked or contiguous. The library only tells where the bytes lie.
class DirectSource : public DatasetSource {
 public:
  DirectSource(const Dataset& dataset, const Storage& storage, SampleType sample)
      : DatasetSource(dataset, storage, sample),
        storage_(storage),
        file_(dataset.file()),
        file_size_(std::filesystem::file_size(dataset.file())),
        stored_(stored_sample(dataset).value_or(float16)),
        chain_{storage.filters, stored_.size, layout().chunk_bytes() / layout().sample.size * stored_.size} {
    if (!storage.filters.empty()) buffers_ = chain_.buffer_sizes(largest_stored());
  }

  Bytes scratch_bytes() const override { return round_up(buffers_[0], cache_line) + buffers_[1]; }
  Bytes codec_bytes() const override { return chain_.codec_bytes(); }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    const Extent corner = corner_of(index);
    const std::optional<ChunkPlace> place = dataset().locate(storage_, corner);
    if (!place) {
      fill_with(fill_value(), values.first(layout().chunk_bytes()));
      return false;
    }
    const std::span<std::byte> samples = values.first(chain_.chunk_bytes);
    if (storage_.kind == Storage::Kind::contiguous) {
      read_slab(corner, place->offset, samples);
    } else if (storage_.filters.empty()) {
      fetch(corner, place->offset, samples);
    } else {
      decode(corner, *place, samples, scratch);
    }
    if (stored_.size != layout().sample.size || stored_.kind == SampleType::Kind::text) {
      convert(values);
    } else if (stored_.swapped) {
      swap_bytes(samples, stored_);
    }
    return true;
  }

 private:
  /// More than any filter adds to data that it cannot compress. The true figure would take a walk over all
  /// chunks, and would differ from one length of a dataset to another.
  Bytes largest_stored() const {
    const Bytes size = chain_.chunk_bytes;
    return size + size / 64 + std::min(size, 1_MiB) + 4_KiB;
  }

  static std::string chunk_at(const Extent& corner) {
    return fmt::format("the chunk at [{}]", fmt::join(corner, ", "));
  }

  void fetch(const Extent& corner, Bytes offset, std::span<std::byte> bytes) const {
    if (offset > file_size_ || bytes.size() > file_size_ - offset) {
      throw Error(fmt::format("{} is truncated: {} lies past the end of the file", name(), chunk_at(corner)),
                  "Copy the file again, or wait until it is written.");
    }
    file_.read(offset, bytes);
  }

  void read_slab(const Extent& corner, Bytes start, std::span<std::byte> values) const {
    std::size_t first = 0;
    Bytes size = stored_.size;
    for (std::size_t axis = 0; axis < corner.size(); ++axis) {
      first = first * layout().extent[axis] + corner[axis];
      size *= length_from(corner, axis);
    }
    fetch(corner, std::min(start, file_size_) + first * stored_.size, values.first(size));
    std::ranges::fill(values.subspan(size), std::byte{0});
  }

  void decode(const Extent& corner, const ChunkPlace& place, std::span<std::byte> values,
              std::span<std::byte> scratch) const {
    const auto damaged = [&](std::string_view cause) {
      return Error(fmt::format("{}: {} is damaged: {}", name(), chunk_at(corner), cause));
    };
    if (place.size > largest_stored()) throw damaged("it is longer than its shape allows");
    fetch(corner, place.offset, scratch.first(place.size));
    const std::array buffers{scratch.first(buffers_[0]),
                             scratch.subspan(round_up(buffers_[0], cache_line), buffers_[1])};
    DecodedChunk chunk;
    try {
      chunk = chain_.decode(buffers, place.size, place.skipped_filters);
    } catch (const Error& error) {
      throw damaged(error.what());
    }
    if (chunk.shuffled) {
      unshuffle(chunk.bytes, chain_.sample_size, 0, values.size() / chain_.sample_size, values.data());
    } else {
      std::ranges::copy(chunk.bytes, values.begin());
    }
  }

  /// Widens float16, or pads texts with zeros, in place.
  void convert(std::span<std::byte> values) const {
    const Lock lock;
    const Attempt attempt("cannot read " + name());
    attempt(H5Tconvert(*stored_type(dataset()), *native_type(dataset(), layout().sample, attempt),
                       chain_.chunk_bytes / stored_.size, values.data(), nullptr, H5P_DEFAULT));
  }

  std::vector<std::byte> fill_value() const {
    const Lock lock;
    const Attempt attempt("cannot read the fill value of " + name());
    const Handle creation = attempt.own(H5Dget_create_plist(*dataset().handle()));
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    attempt(H5Pfill_value_defined(*creation, &status));
    std::vector<std::byte> value(layout().sample.size);
    if (status == H5D_FILL_VALUE_USER_DEFINED)
      attempt(H5Pget_fill_value(*creation, *native_type(dataset(), layout().sample, attempt), value.data()));
    return value;
  }

  Storage storage_;
  InputFile file_;
  Bytes file_size_;
  SampleType stored_;
  FilterChain chain_;
  std::array<Bytes, 2> buffers_{};
};

/// What the library reads for us, one slab at a time and under its lock.
class LibrarySource : public DatasetSource {
 public:
  LibrarySource(const Dataset& dataset, const Storage& storage, SampleType sample)
      : DatasetSource(dataset, storage, sample), needs_(require_written(dataset)) {}

  Bytes scratch_bytes() const override { return 0; }

  Bytes codec_bytes() const override { return needs_.decoding_bytes() + needs_.open_bytes(); }

  bool read(const Extent& index, std::span<std::byte> values,
            std::span<std::byte> /*scratch*/) const override {
    const Extent corner = corner_of(index);
    std::array<hsize_t, H5S_MAX_RANK> origin{}, start{}, count{}, chunk{};
    for (std::size_t axis = 0; axis < corner.size(); ++axis) {
      start[axis] = corner[axis];
      count[axis] = length_from(corner, axis);
      chunk[axis] = layout().chunk[axis];
    }
    std::ranges::fill(values.first(layout().chunk_bytes()), std::byte{0});

    const Lock lock;
    const Attempt attempt(corner.empty() ? "cannot read " + name()
                                         : fmt::format("cannot read {} from index {}", name(), corner[0]));
    const Handle stored = attempt.own(H5Dget_space(*dataset().handle()));
    const Handle memory =
        attempt.own(H5Screate_simple(static_cast<int>(corner.size()), chunk.data(), nullptr));
    if (!corner.empty()) {
      attempt(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
      attempt(H5Sselect_hyperslab(*memory, H5S_SELECT_SET, origin.data(), nullptr, count.data(), nullptr));
    }
    attempt(H5Dread(*dataset().handle(), *native_type(dataset(), layout().sample, attempt), *memory, *stored,
                    H5P_DEFAULT, values.data()));
    return true;
  }

 private:
  LibraryNeeds needs_;
};

}  // namespace

std::optional<SampleType> item_type(const Dataset& dataset, Items items) {
  using Kind = SampleType::Kind;
  std::optional<SampleType> sample = stored_sample(dataset);
  if ((!sample || items == Items::as_numbers) && is_any_float16(dataset)) return SampleType::of(DType::f32);
  if (!sample) return sample;
  sample->swapped = false;
  if (items == Items::as_stored || sample->is_ordinary()) return sample;
  return sample->kind == Kind::boolean ? std::optional(SampleType{Kind::signed_integer, 1}) : std::nullopt;
}

bool is_stored_as(const Dataset& dataset, SampleType item) {
  const Lock lock;
  const Handle type = stored_type(dataset);
  return H5Tget_size(*type) == item.size && (H5Tget_class(*type) != H5T_ENUM || !item.is_ordinary());
}

std::unique_ptr<ChunkSource> chunks_of(const Dataset& dataset, Items items) {
  const std::optional<SampleType> item = item_type(dataset, items);
  const SampleType sample = item ? *item : dataset.sample_type();  // That refuses it.
  const Storage storage = dataset.storage();
  if (storage.kind == Storage::Kind::chunked || storage.kind == Storage::Kind::contiguous)
    return std::make_unique<DirectSource>(dataset, storage, sample);
  return std::make_unique<LibrarySource>(dataset, storage, sample);
}

}  // namespace sinoflow::hdf5
