// The header and the directories of the files that we write. libtiff would choose where the pixels go, take
// pages only in order, and compress on one thread.
#pragma once

#include <tiff.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <string_view>

#include "formats/arrays/samples.hpp"
#include "formats/tiff/page_labels.hpp"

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
  /// Where the file holds the resolutions along a row and down a column, or 0 for none.
  std::array<Bytes, 2> resolution_offsets{};
  bool is_per_centimetre = false;
  /// Where it holds a description, with the zero at its end.
  Range description;
};

inline constexpr Bytes longest_description = 760;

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

  /// Appends what a directory refers to, and notes in `page` where it lies. This writer has the file's start.
  void put_labels(const PageLabels& labels, StripPage& page) {
    if (labels.pixel_size) {
      page.is_per_centimetre = true;
      for (std::size_t axis = 0; axis < 2; ++axis) {
        page.resolution_offsets.at(axis) = used_;
        const double per_centimetre = std::clamp(1e4 / labels.pixel_size->at(axis), 1e-6, 1e9);
        const double denominator = std::exp2(std::min(30.0, std::floor(std::log2(0x1p31 / per_centimetre))));
        put_rational(static_cast<std::uint32_t>(std::round(per_centimetre * denominator)),
                     static_cast<std::uint32_t>(denominator));
      }
    }
    const std::string_view text = std::string_view(labels.description).substr(0, longest_description);
    if (text.empty()) return;
    page.description = {used_, used_ + text.size() + 1};
    std::memcpy(&bytes_[used_], text.data(), text.size());
    used_ = round_up(page.description.end, 8);
  }

  /// What follows starts there.
  void skip_to(Bytes offset) { used_ = offset; }

  /// `next_directory` is 0 for the last page.
  void put_directory(const StripPage& page, Bytes next_directory) {
    using Kind = SampleType::Kind;
    const TIFFDataType place = wide_ == 8 ? TIFF_LONG8 : TIFF_LONG;
    const bool has_resolution = page.resolution_offsets[0] > 0;
    put(10 + (has_resolution ? 3 : 0) + (page.description.empty() ? 0 : 1),
        wide_ == 8 ? 8 : 2);  // The fields, in the order of their tags.
    put_field(TIFFTAG_IMAGEWIDTH, TIFF_LONG, page.columns);
    put_field(TIFFTAG_IMAGELENGTH, TIFF_LONG, page.rows);
    put_field(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 8 * page.sample.size);
    put_field(TIFFTAG_COMPRESSION, TIFF_SHORT, page.compression);
    put_field(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK);
    if (!page.description.empty())
      put_reference(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, page.description.size(), page.description.begin);
    put_field(TIFFTAG_STRIPOFFSETS, place, page.offset);
    put_field(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1);
    put_field(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, page.rows);
    put_field(TIFFTAG_STRIPBYTECOUNTS, place, page.size);
    if (has_resolution) {
      put_resolution(TIFFTAG_XRESOLUTION, page.resolution_offsets[0]);
      put_resolution(TIFFTAG_YRESOLUTION, page.resolution_offsets[1]);
      put_field(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT,
                page.is_per_centimetre ? RESUNIT_CENTIMETER : RESUNIT_NONE);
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

  void put_reference(unsigned tag, TIFFDataType type, std::size_t count, std::uint64_t place) {
    put(tag, 2);
    put(type, 2);
    put(count, wide_);
    put(place, wide_);
  }

  /// BigTIFF has room for the number in the field.
  void put_resolution(unsigned tag, Bytes offset) {
    std::uint64_t number = 0;
    std::memcpy(&number, &bytes_[offset], sizeof number);
    put_reference(tag, TIFF_RATIONAL, 1, wide_ == 8 ? number : offset);
  }

  /// The size of an offset.
  Bytes wide_;
  std::array<std::byte, io_alignment> bytes_{};
  Bytes used_ = 0;
};

}  // namespace sinoflow::inline formats::tiff
