#include "formats/tiff/encoder.hpp"

#include <algorithm>
#include <limits>

#include "formats/tiff/header_writer.hpp"

namespace sinoflow::inline formats {
namespace {

constexpr Bytes least_aligned_image = 64_KiB;
constexpr Bytes resolution_offset = 8;
constexpr Bytes directory_offset = 16;
constexpr Bytes labels_offset = 232;

Bytes pixel_offset(const Image& image, bool has_labels) {
  return image.bytes() >= least_aligned_image ? io_alignment : has_labels ? 1_KiB : 256;
}

/// The same in all files, by which ours are known.
tiff::HeaderWriter preamble() {
  tiff::HeaderWriter header(false);
  header.put_header(directory_offset);
  header.put_rational(1, 1);  // The resolution, where it is not known.
  return header;
}

}  // namespace

EncodingCost tiff_cost(const Image& image) {
  const Bytes file = pixel_offset(image, true) + image.bytes();
  return {.possible = file <= std::numeric_limits<std::uint32_t>::max(), .file = file};
}

void encode_tiff(const Image& image, ByteOutput output, const tiff::PageLabels& labels) {
  const Bytes start = pixel_offset(image, !labels.description.empty());
  tiff::StripPage page{image.height, image.width,   SampleType::of(image.dtype),           COMPRESSION_NONE,
                       start,        image.bytes(), {resolution_offset, resolution_offset}};
  tiff::HeaderWriter header = preamble();
  header.skip_to(labels_offset);
  header.put_labels(labels, page);
  header.skip_to(directory_offset);
  header.put_directory(page, 0);
  output(header.padded_to(start));
  output({image.pixels, image.bytes()});
}

bool is_other_tiff(std::string_view start) {
  const tiff::HeaderWriter ours = preamble();
  return (start.starts_with("II") || start.starts_with("MM")) &&
         !std::ranges::equal(std::as_bytes(std::span(start.substr(0, directory_offset))),
                             ours.padded_to(std::min(start.size(), directory_offset)));
}

}  // namespace sinoflow::inline formats
