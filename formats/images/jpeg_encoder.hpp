#pragma once

#include "formats/images/image.hpp"

namespace sinoflow::inline formats {

EncodingCost jpeg_cost(const Image& image);

/// The image is of uint8, and `quality` is at most 100. Throws Error, and prints nothing.
void encode_jpeg(const Image& image, int quality, ByteOutput output);

}  // namespace sinoflow::inline formats
