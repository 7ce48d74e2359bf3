// libtiff compresses on one thread, and takes pages only in order. Here all directories have one size and lie
// at the start of the file, so each frame is written by itself.
#include "formats/tiff/stack_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <tiff.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <limits>
#include <mutex>

#include "formats/codecs/compression.hpp"
#include "formats/storage/descriptor.hpp"
#include "formats/storage/streamed_file.hpp"
#include "formats/storage/write_behind.hpp"
#include "formats/tiff/pages.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::tiff {
namespace {

/// Room for the header, or for a directory.
constexpr Bytes slot_bytes = 256;

/// In the machine's byte order, as the pixels are.
class Slot {
 public:
  explicit Slot(bool big) : big_(big) {}

  void put16(std::size_t number) { put(static_cast<std::uint16_t>(number)); }
  void put_wide(std::size_t number) {
    big_ ? put(std::uint64_t{number}) : put(static_cast<std::uint32_t>(number));
  }
  void put_count(std::size_t number) { big_ ? put_wide(number) : put16(number); }

  void put_short_field(unsigned tag, std::size_t value) {
    put_field(tag, TIFF_SHORT, static_cast<std::uint16_t>(value));
  }
  void put_long_field(unsigned tag, std::size_t value) {
    put_field(tag, TIFF_LONG, static_cast<std::uint32_t>(value));
  }
  void put_wide_field(unsigned tag, std::size_t value) {
    big_ ? put_field(tag, TIFF_LONG8, std::uint64_t{value}) : put_long_field(tag, value);
  }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  template <class T>
  void put(T number) {
    std::memcpy(&bytes_[used_], &number, sizeof number);
    used_ += sizeof number;
  }

  template <class T>
  void put_field(unsigned tag, TIFFDataType type, T value) {
    put16(tag);
    put16(type);
    put_wide(1);
    put(value);
    used_ += (big_ ? 8 : 4) - sizeof value;
  }

  bool big_;
  std::array<std::byte, slot_bytes> bytes_{};
  Bytes used_ = 0;
};

unsigned compression_tag(const Compression& compression) {
  switch (compression.codec) {
    case Compression::Codec::none: return COMPRESSION_NONE;
    case Compression::Codec::gzip: return COMPRESSION_ADOBE_DEFLATE;
    case Compression::Codec::zstd: return COMPRESSION_ZSTD;
    default: throw Error("TIFF files cannot be compressed with Blosc", "Use none, gzip or zstd.");
  }
}

unsigned format_tag(SampleType sample) {
  if (sample.kind == SampleType::Kind::real) return SAMPLEFORMAT_IEEEFP;
  return sample.kind == SampleType::Kind::signed_integer ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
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
      stored = scratch.first(compress(compression_, stored, layout_.sample.size, scratch, Framing::zlib));

    const std::lock_guard lock(mutex_);
    const Bytes offset = start_ + (is_plain ? frame * stored.size() : stored_);
    put(offset, stored);
    put((frame + 1) * slot_bytes, directory(frame, offset, stored.size()).bytes());
    stored_ += stored.size();
    if (++written_ == frames()) finish();
  }

 private:
  std::size_t frames() const { return layout_.extent[0]; }

  Slot directory(std::size_t frame, Bytes offset, Bytes size) const {
    Slot slot(big_);
    slot.put_count(10);
    slot.put_long_field(TIFFTAG_IMAGEWIDTH, layout_.extent[2]);
    slot.put_long_field(TIFFTAG_IMAGELENGTH, layout_.extent[1]);
    slot.put_short_field(TIFFTAG_BITSPERSAMPLE, 8 * layout_.sample.size);
    slot.put_short_field(TIFFTAG_COMPRESSION, compression_tag(compression_));
    slot.put_short_field(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    slot.put_wide_field(TIFFTAG_STRIPOFFSETS, offset);
    slot.put_short_field(TIFFTAG_SAMPLESPERPIXEL, 1);
    slot.put_long_field(TIFFTAG_ROWSPERSTRIP, layout_.extent[1]);
    slot.put_wide_field(TIFFTAG_STRIPBYTECOUNTS, size);
    slot.put_short_field(TIFFTAG_SAMPLEFORMAT, format_tag(layout_.sample));
    slot.put_wide(frame + 1 < frames() ? (frame + 2) * slot_bytes : 0);
    return slot;
  }

  /// The header comes last, so that an unfinished file is no TIFF file.
  void finish() {
    Slot header(big_);
    header.put16(std::endian::native == std::endian::little ? TIFF_LITTLEENDIAN : TIFF_BIGENDIAN);
    header.put16(big_ ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC);
    if (big_) {
      header.put16(sizeof(std::uint64_t));
      header.put16(0);
    }
    header.put_wide(slot_bytes);
    put(0, header.bytes());
    if (::fdatasync(file_.get()) != 0 && errno != EINVAL) fail_to_write(name_);
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
  }

  void put(Bytes offset, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const ssize_t done = ::pwrite(file_.get(), bytes.data(), std::min(bytes.size(), WriteBehind::window),
                                    static_cast<off_t>(offset));
      if (done < 0 && errno == EINTR) continue;
      if (done <= 0) fail_to_write(name_);
      offset += done;
      bytes = bytes.subspan(done);
      if (!behind_.note_written(file_.get(), done)) fail_to_write(name_);
    }
  }

  std::string name_;
  ArrayLayout layout_;
  Compression compression_;
  /// Of the pixels.
  Bytes start_;
  bool big_;
  Descriptor file_;
  std::mutex mutex_;
  std::size_t written_ = 0;
  Bytes stored_ = 0;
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

}  // namespace sinoflow::tiff
