#pragma once

#include <string_view>

#include "formats/images/image.hpp"
#include "formats/tiff/page_labels.hpp"

namespace sinoflow::inline formats {

EncodingCost tiff_cost(const Image& image);

/// A baseline TIFF of one uncompressed page, in any type. The pixels go to `output` from where they lie, and
/// those of a large image start at a multiple of `io_alignment` in the file, so that they need no copy.
void encode_tiff(const Image& image, ByteOutput output, const tiff::PageLabels& labels = {});

/// Whether a file that starts so is a TIFF file that `encode_tiff` did not write.
bool is_other_tiff(std::string_view start);

}  // namespace sinoflow::inline formats
