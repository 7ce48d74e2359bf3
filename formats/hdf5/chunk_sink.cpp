#include "formats/hdf5/chunk_sink.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "formats/compression.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

constexpr Bytes flush_window = 4_MiB;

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
      stored = scratch.first(compress(compression_, stored, layout_.sample.size, scratch, Framing::zlib));
    }
    std::array<hsize_t, H5S_MAX_RANK> corner{};
    for (std::size_t axis = 0; axis < index.size(); ++axis) corner[axis] = index[axis] * layout_.chunk[axis];
    {
      const Lock lock;
      const Attempt attempt(what_);
      attempt(H5Dwrite_chunk(*dataset_, H5P_DEFAULT, 0, corner.data(), stored.size(), stored.data()));
    }
    behind_.note_written(descriptor_, stored.size(), what_);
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

void WriteBehind::note_written(int descriptor, Bytes size, const std::string& what) {
  const std::lock_guard guard(mutex_);
  unflushed_ += size;
  if (unflushed_ < flush_window) return;
  unflushed_ = 0;
  // Waits for the window before this one, starts this one, and drops what is clean.
  if (sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0 &&
      (errno == EIO || errno == ENOSPC || errno == EDQUOT)) {
    throw Error(what + ": " + std::generic_category().message(errno));
  }
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
}

std::unique_ptr<ChunkSink> sink_for(Handle dataset, const ArrayLayout& layout, const Compression& compression,
                                    WriteBehind& behind, const std::string& what) {
  return std::make_unique<DatasetSink>(std::move(dataset), layout, compression, behind, what);
}

}  // namespace sinoflow::hdf5
