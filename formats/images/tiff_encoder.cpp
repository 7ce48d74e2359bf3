// The header is a dozen numbers. libtiff would choose where the pixels go and seek back to patch the file,
// and before 4.5 it can be kept from printing only for the whole process.
#include "formats/images/tiff_encoder.hpp"

#include <tiff.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

namespace sinoflow {
namespace {

constexpr Bytes short_header = 256;
constexpr Bytes least_aligned_image = 64_KiB;

Bytes pixel_offset(const Image& image) {
  return image.bytes() >= least_aligned_image ? io_alignment : short_header;
}

/// In the machine's byte order, as the pixels are.
class Header {
 public:
  void put16(std::size_t number) { put(static_cast<std::uint16_t>(number)); }
  void put32(std::size_t number) { put(static_cast<std::uint32_t>(number)); }

  /// For a rational, `value` is where it lies in the file.
  void put_field(unsigned tag, TIFFDataType type, std::size_t value) {
    put16(tag);
    put16(type);
    put32(1);
    if (type == TIFF_SHORT) {
      put16(value);
      put16(0);
    } else {
      put32(value);
    }
  }

  std::span<const std::byte> padded_to(Bytes size) const { return std::span(bytes_).first(size); }

 private:
  template <class T>
  void put(T number) {
    std::memcpy(&bytes_[used_], &number, sizeof(number));
    used_ += sizeof(number);
  }

  std::array<std::byte, io_alignment> bytes_{};
  Bytes used_ = 0;
};

constexpr Bytes resolution_offset = 8;
constexpr Bytes directory_offset = 16;

Header preamble() {
  Header header;
  header.put16(std::endian::native == std::endian::little ? TIFF_LITTLEENDIAN : TIFF_BIGENDIAN);
  header.put16(TIFF_VERSION_CLASSIC);
  header.put32(directory_offset);
  header.put32(1);  // The resolution is 1 / 1.
  header.put32(1);
  return header;
}

struct Field {
  unsigned tag;
  TIFFDataType type;
  std::size_t value;
};

}  // namespace

EncodingCost tiff_cost(const Image& image) {
  const Bytes file = pixel_offset(image) + image.bytes();
  return {.possible = file <= std::numeric_limits<std::uint32_t>::max(), .file = file};
}

void encode_tiff(const Image& image, ByteOutput output) {
  const std::size_t sample_format = image.dtype == DType::f32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT;
  // In the order of their tags.
  const auto fields = std::to_array<Field>({{TIFFTAG_IMAGEWIDTH, TIFF_LONG, image.width},
                                            {TIFFTAG_IMAGELENGTH, TIFF_LONG, image.height},
                                            {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 8 * size_of(image.dtype)},
                                            {TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE},
                                            {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK},
                                            {TIFFTAG_STRIPOFFSETS, TIFF_LONG, pixel_offset(image)},
                                            {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1},
                                            {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, image.height},
                                            {TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, image.bytes()},
                                            {TIFFTAG_XRESOLUTION, TIFF_RATIONAL, resolution_offset},
                                            {TIFFTAG_YRESOLUTION, TIFF_RATIONAL, resolution_offset},
                                            {TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, RESUNIT_NONE},
                                            {TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, sample_format}});
  Header header = preamble();

  header.put16(fields.size());
  for (const Field& field : fields) header.put_field(field.tag, field.type, field.value);
  header.put32(0);  // No page follows.

  output(header.padded_to(pixel_offset(image)));
  output({image.pixels, image.bytes()});
}

bool is_other_tiff(std::string_view start) {
  const Header ours = preamble();
  return (start.starts_with("II") || start.starts_with("MM")) &&
         !std::ranges::equal(std::as_bytes(std::span(start.substr(0, directory_offset))),
                             ours.padded_to(std::min(start.size(), directory_offset)));
}

}  // namespace sinoflow
