#include "formats/hdf5/chunk_sink.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include "formats/codecs/compression.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

int descriptor_of(hid_t dataset, const Attempt& attempt) {
  const Lock lock;
  void* descriptor = nullptr;
  attempt(H5Fget_vfd_handle(*attempt.own(H5Iget_file_id(dataset)), H5P_DEFAULT, &descriptor));
  return *static_cast<const int*>(descriptor);
}

class DatasetSink : public ChunkSink {
 public:
  DatasetSink(Handle dataset, ArrayLayout layout, const Compression& compression, WriteBehind& behind,
              std::string what)
      : dataset_(std::move(dataset)),
        layout_(std::move(layout)),
        compression_(compression),
        behind_(behind),
        what_(std::move(what)),
        descriptor_(descriptor_of(*dataset_, Attempt(what_))) {}

  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override {
    std::span<const std::byte> stored = values.first(layout_.chunk_bytes());
    if (compression_.codec != Compression::Codec::none) {
      stored = scratch.first(compress(compression_, stored, layout_.sample.size, scratch, Filter::zlib));
    }
    std::array<hsize_t, H5S_MAX_RANK> corner{};
    for (std::size_t axis = 0; axis < index.size(); ++axis) corner[axis] = index[axis] * layout_.chunk[axis];
    {
      const Lock lock;
      const Attempt attempt(what_);
      attempt(H5Dwrite_chunk(*dataset_, H5P_DEFAULT, 0, corner.data(), stored.size(), stored.data()));
    }
    if (!behind_.note_written(descriptor_, stored.size()))
      throw Error(what_ + ": " + std::generic_category().message(errno));
  }

 private:
  Handle dataset_;
  ArrayLayout layout_;
  Compression compression_;
  WriteBehind& behind_;
  std::string what_;
  int descriptor_;
};

}  // namespace

std::unique_ptr<ChunkSink> sink_for(Handle dataset, const ArrayLayout& layout, const Compression& compression,
                                    WriteBehind& behind, const std::string& what) {
  return std::make_unique<DatasetSink>(std::move(dataset), layout, compression, behind, what);
}

}  // namespace sinoflow::hdf5
