#include "formats/images/tiff_encoder.hpp"

#include <algorithm>
#include <limits>

#include "formats/tiff/header_writer.hpp"

namespace sinoflow::inline formats {
namespace {

constexpr Bytes short_header = 256;
constexpr Bytes least_aligned_image = 64_KiB;

Bytes pixel_offset(const Image& image) {
  return image.bytes() >= least_aligned_image ? io_alignment : short_header;
}

constexpr Bytes resolution_offset = 8;
constexpr Bytes directory_offset = 16;

tiff::HeaderWriter preamble() {
  tiff::HeaderWriter header(false);
  header.put_header(directory_offset);
  header.put_rational(1, 1);  // The resolution.
  return header;
}

}  // namespace

EncodingCost tiff_cost(const Image& image) {
  const Bytes file = pixel_offset(image) + image.bytes();
  return {.possible = file <= std::numeric_limits<std::uint32_t>::max(), .file = file};
}

void encode_tiff(const Image& image, ByteOutput output) {
  tiff::HeaderWriter header = preamble();
  header.put_directory({image.height, image.width, SampleType::of(image.dtype), COMPRESSION_NONE,
                        pixel_offset(image), image.bytes(), resolution_offset},
                       0);
  output(header.padded_to(pixel_offset(image)));
  output({image.pixels, image.bytes()});
}

bool is_other_tiff(std::string_view start) {
  const tiff::HeaderWriter ours = preamble();
  return (start.starts_with("II") || start.starts_with("MM")) &&
         !std::ranges::equal(std::as_bytes(std::span(start.substr(0, directory_offset))),
                             ours.padded_to(std::min(start.size(), directory_offset)));
}

}  // namespace sinoflow::inline formats
