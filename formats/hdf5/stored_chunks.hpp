#pragma once

#include "formats/arrays/chunks.hpp"
#include "formats/hdf5/dataset.hpp"
#include "formats/storage/input_file.hpp"

namespace sinoflow::inline formats::hdf5 {

/// Chunks of whole `granule`s, of up to 4 MiB where that is smaller. Refuses a dataset that is past the
/// limits.
ArrayLayout layout_in_slabs(const Dataset& dataset, const Extent& granule, SampleType sample);

/// The values of a dataset that is not virtual, as items of a chosen type. One without chunks offers slabs.
///
/// The library only tells where the bytes lie, and they are read and decoded outside its lock, unless the
/// storage needs the library.
class StoredChunks : public ChunkSource {
 public:
  /// Refuses a file that a program is still writing.
  StoredChunks(Dataset dataset, SampleType sample);

  const Dataset& dataset() const { return dataset_; }
  const Storage& storage() const { return storage_; }

  /// As `Dataset::locate`. Refuses a chunk that lies past the end of the file.
  std::optional<ChunkPlace> locate(const Extent& corner) const;

  const std::string& name() const override { return dataset_.name(); }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override;
  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override;

 private:
  Bytes largest_stored() const;
  void read_slab(const Box& box, std::span<std::byte> items) const;
  void decode(const Box& box, const ChunkPlace& place, std::span<std::byte> items,
              std::span<std::byte> scratch) const;
  void read_through_library(const Box& box, std::span<std::byte> items) const;

  Dataset dataset_;
  Storage storage_;
  ArrayLayout layout_;
  std::optional<SampleType> stored_;
  InputFile file_;
  Bytes file_size_;
  /// Of the items as they are stored.
  FilterChain chain_;
  std::array<Bytes, 2> buffers_{};
};

}  // namespace sinoflow::inline formats::hdf5
