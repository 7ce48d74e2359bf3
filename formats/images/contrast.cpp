#include "formats/images/contrast.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::inline formats {
namespace {

template <class T>
float finite_pixel(const Image& image, std::size_t index) {
  const auto value = static_cast<float>(reinterpret_cast<const T*>(image.pixels)[index]);
  return std::isfinite(value) ? value : 0.0F;
}

}  // namespace

Contrast percentile_contrast(const Image& image, std::span<float> samples) {
  const std::size_t pixels = image.height * image.width;
  samples = samples.first(std::min(samples.size(), pixels));
  if (samples.empty()) return {};
  with_type(image.dtype, [&]<class T>(T) {
    for (std::size_t index = 0; index < samples.size(); ++index)
      samples[index] = finite_pixel<T>(image, index * pixels / samples.size());
  });
  const auto ranked = [&](std::size_t rank) {
    const auto place = samples.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(samples.begin(), place, samples.end());
    return *place;
  };
  const std::size_t hundredth = samples.size() / 100;
  return {.black = ranked(hundredth), .white = ranked(samples.size() - 1 - hundredth)};
}

void stretch_to_grey(const Image& image, const Contrast& contrast, std::span<std::uint8_t> grey) {
  const double span = contrast.white - contrast.black;
  with_type(image.dtype, [&]<class T>(T) {
    for (std::size_t index = 0; index < image.height * image.width; ++index) {
      grey[index] = static_cast<std::uint8_t>(
          span > 0 ? 255 * std::clamp((finite_pixel<T>(image, index) - contrast.black) / span, 0.0, 1.0) : 0);
    }
  });
}

}  // namespace sinoflow::inline formats
