// All directories have one size and lie at the start of the file, so each frame is written by itself.
#include "formats/tiff/stack_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <atomic>
#include <cerrno>
#include <limits>

#include "formats/storage/descriptor.hpp"
#include "formats/storage/streamed_file.hpp"
#include "formats/storage/write_behind.hpp"
#include "formats/tiff/header_writer.hpp"
#include "formats/tiff/pages.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::tiff {
namespace {

/// Room for the header, or for a directory.
constexpr Bytes slot_bytes = 256;

unsigned compression_tag(const Compression& compression) {
  switch (compression.codec) {
    case Compression::Codec::none: return COMPRESSION_NONE;
    case Compression::Codec::gzip: return COMPRESSION_ADOBE_DEFLATE;
    case Compression::Codec::zstd: return COMPRESSION_ZSTD;
    default: throw Error("TIFF files cannot be compressed with Blosc", "Use none, gzip or zstd.");
  }
}

void require_frames(const ArrayLayout& layout) {
  const Extent& extent = layout.extent;
  if (extent.size() != 3 || layout.chunk != Extent{1, extent[1], extent[2]}) {
    throw Error("a TIFF file holds an array of three axes, with a frame in each chunk");
  }
  if (extent[0] == 0 || extent[0] > most_pages || layout.chunk_bytes() == 0 ||
      std::max(extent[1], extent[2]) > longest_side) {
    throw Error(
        fmt::format("a TIFF file cannot hold {} frames of {} x {} pixels", extent[0], extent[1], extent[2]),
        fmt::format("It holds 1 to {} frames, with sides of 1 to {}.", most_pages, longest_side));
  }
}

class StackWriter : public ChunkSink {
 public:
  StackWriter(const std::filesystem::path& path, const ArrayLayout& layout, const Compression& compression)
      : name_(path.string()),
        layout_(layout),
        compression_(compression),
        start_(round_up((frames() + 1) * slot_bytes, io_alignment)),
        big_(start_ + frames() * compressed_bound(layout.chunk_bytes()) >
             std::numeric_limits<std::uint32_t>::max()),
        file_(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (!file_) fail_to_write(name_);
  }

  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override {
    const std::size_t frame = index.front();
    const bool is_plain = compression_.codec == Compression::Codec::none;
    std::span<const std::byte> stored = values.first(layout_.chunk_bytes());
    if (!is_plain)
      stored = scratch.first(compress(compression_, stored, layout_.sample.size, scratch, Filter::zlib));

    const Bytes offset = start_ + (is_plain ? frame * stored.size() : stored_.fetch_add(stored.size()));
    put(offset, stored);
    HeaderWriter directory(big_);
    directory.put_directory({layout_.extent[1], layout_.extent[2], layout_.sample,
                             compression_tag(compression_), offset, stored.size()},
                            frame + 1 < frames() ? (frame + 2) * slot_bytes : 0);
    put((frame + 1) * slot_bytes, directory.padded_to(slot_bytes));

    if (++written_ == frames()) finish();
  }

 private:
  std::size_t frames() const { return layout_.extent[0]; }

  /// The header comes last, so that an unfinished file is no TIFF file.
  void finish() {
    HeaderWriter header(big_);
    header.put_header(slot_bytes);
    put(0, header.padded_to(slot_bytes));
    if (::fdatasync(file_.get()) != 0 && errno != EINVAL) fail_to_write(name_);
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
  }

  void put(Bytes offset, std::span<const std::byte> bytes) {
    if (!behind_.write(file_.get(), offset, bytes)) fail_to_write(name_);
  }

  std::string name_;
  ArrayLayout layout_;
  Compression compression_;
  /// Of the pixels.
  Bytes start_;
  bool big_;
  Descriptor file_;
  std::atomic<std::size_t> written_ = 0;
  /// Of compressed frames, which lie in the order in which they came.
  std::atomic<Bytes> stored_ = 0;
  WriteBehind behind_;
};

}  // namespace

CodingBytes stack_encoding_bytes(const ArrayLayout& layout, const Compression& compression) {
  require_frames(layout);
  compression_tag(compression);  // It refuses Blosc.
  return encoding_bytes(layout, compression);
}

std::unique_ptr<ChunkSink> stack_writer(const std::filesystem::path& path, const ArrayLayout& layout,
                                        const Compression& compression) {
  stack_encoding_bytes(layout, compression);  // Refuses before the file is made.
  return std::make_unique<StackWriter>(path, layout, compression);
}

}  // namespace sinoflow::inline formats::tiff
