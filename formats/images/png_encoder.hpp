#pragma once

#include "formats/images/image.hpp"

namespace sinoflow::inline formats {

EncodingCost png_cost(const Image& image);

/// The image is of uint8. Throws Error, and prints nothing.
void encode_png(const Image& image, ByteOutput output);

}  // namespace sinoflow::inline formats
