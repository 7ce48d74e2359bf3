#pragma once

#include <cstdint>
#include <span>

#include "formats/images/image.hpp"

namespace sinoflow::inline formats {

/// The values that are shown as black and as white.
struct Contrast {
  double black = 0;
  double white = 0;
};

/// Enough samples for any image. It is a prime, so that they do not line up in columns.
inline constexpr std::size_t most_contrast_samples = 100'003;

/// From the 1st to the 99th percentile of evenly spread pixels, as many as `samples` has room for. Here and
/// below, what is not finite counts as 0.
Contrast percentile_contrast(const Image& image, std::span<float> samples);

/// Writes a byte for each pixel. Where white is not above black, all are black.
void stretch_to_grey(const Image& image, const Contrast& contrast, std::span<std::uint8_t> grey);

}  // namespace sinoflow::inline formats
