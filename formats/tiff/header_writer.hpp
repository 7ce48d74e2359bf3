// The header and the directories of the files that we write. libtiff would choose where the pixels go, take
// pages only in order, and compress on one thread.
#pragma once

#include <tiff.h>

#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "formats/arrays/samples.hpp"

namespace sinoflow::inline formats::tiff {

/// A grey page whose pixels are one strip.
struct StripPage {
  std::size_t rows = 0;
  std::size_t columns = 0;
  SampleType sample;
  unsigned compression = COMPRESSION_NONE;
  /// Of the strip.
  Bytes offset = 0;
  Bytes size = 0;
  /// Where the file holds the resolution, or 0 for none.
  Bytes resolution_offset = 0;
};

/// Appends in the machine's byte order, as the pixels are.
class HeaderWriter {
 public:
  explicit HeaderWriter(bool is_bigtiff) : wide_(is_bigtiff ? 8 : 4) {}

  void put_header(Bytes first_directory) {
    put(std::endian::native == std::endian::little ? TIFF_LITTLEENDIAN : TIFF_BIGENDIAN, 2);
    put(wide_ == 8 ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (wide_ == 8) {
      put(wide_, 2);
      put(0, 2);
    }
    put(first_directory, wide_);
  }

  void put_rational(std::uint32_t numerator, std::uint32_t denominator) {
    put(numerator, 4);
    put(denominator, 4);
  }

  /// `next_directory` is 0 for the last page.
  void put_directory(const StripPage& page, Bytes next_directory) {
    using Kind = SampleType::Kind;
    const TIFFDataType place = wide_ == 8 ? TIFF_LONG8 : TIFF_LONG;
    put(page.resolution_offset > 0 ? 13 : 10, wide_ == 8 ? 8 : 2);  // The fields, in the order of their tags.
    put_field(TIFFTAG_IMAGEWIDTH, TIFF_LONG, page.columns);
    put_field(TIFFTAG_IMAGELENGTH, TIFF_LONG, page.rows);
    put_field(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 8 * page.sample.size);
    put_field(TIFFTAG_COMPRESSION, TIFF_SHORT, page.compression);
    put_field(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK);
    put_field(TIFFTAG_STRIPOFFSETS, place, page.offset);
    put_field(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1);
    put_field(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, page.rows);
    put_field(TIFFTAG_STRIPBYTECOUNTS, place, page.size);
    if (page.resolution_offset > 0) {
      put_field(TIFFTAG_XRESOLUTION, TIFF_RATIONAL, page.resolution_offset);
      put_field(TIFFTAG_YRESOLUTION, TIFF_RATIONAL, page.resolution_offset);
      put_field(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, RESUNIT_NONE);
    }
    put_field(TIFFTAG_SAMPLEFORMAT, TIFF_SHORT,
              page.sample.kind == Kind::real             ? SAMPLEFORMAT_IEEEFP
              : page.sample.kind == Kind::signed_integer ? SAMPLEFORMAT_INT
                                                         : SAMPLEFORMAT_UINT);
    put(next_directory, wide_);
  }

  /// With zeros, to `io_alignment` at most.
  std::span<const std::byte> padded_to(Bytes size) const { return std::span(bytes_).first(size); }

 private:
  void put(std::uint64_t number, Bytes size) {
    if constexpr (std::endian::native == std::endian::big) number <<= 64 - 8 * size;
    std::memcpy(&bytes_[used_], &number, size);
    used_ += size;
  }

  void put_field(unsigned tag, TIFFDataType type, std::uint64_t value) {
    const Bytes size = type == TIFF_SHORT ? 2 : type == TIFF_LONG ? 4 : wide_;
    put(tag, 2);
    put(type, 2);
    put(1, wide_);
    put(value, size);
    used_ += wide_ - size;
  }

  /// The size of an offset.
  Bytes wide_;
  std::array<std::byte, io_alignment> bytes_{};
  Bytes used_ = 0;
};

}  // namespace sinoflow::inline formats::tiff
