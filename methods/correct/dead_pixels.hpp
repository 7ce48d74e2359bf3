#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "runtime/core/geometry.hpp"
#include "runtime/device/host_and_device.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// Which pixels of one detector row are dead: a bit for each, in memory that someone else owns.
struct DeadPixels {
  using Word = std::uint64_t;
  static constexpr std::size_t word_bits = 64;

  const Word* bits;
  std::size_t columns;

  SINOFLOW_HOST_AND_DEVICE static std::size_t words_for(std::size_t pixels) {
    return (pixels + word_bits - 1) / word_bits;
  }

  SINOFLOW_HOST_AND_DEVICE bool has(std::size_t x) const {
    return (bits[x / word_bits] >> x % word_bits & 1U) != 0;
  }

  /// Draws a straight line across each gap between live pixels. A row without any gets `blank`.
  SINOFLOW_HOST_AND_DEVICE void repair(float* values, float blank) const {
    for (std::size_t x = 0; x < columns;) {
      if (bits[x / word_bits] >> x % word_bits == 0) {
        x += word_bits - x % word_bits;
      } else if (!has(x)) {
        ++x;
      } else {
        const std::size_t first = x;
        while (x < columns && has(x)) ++x;
        const float left = first > 0 ? values[first - 1] : (x < columns ? values[x] : blank);
        const float slope = x < columns ? (values[x] - left) / static_cast<float>(x - first + 1) : 0;
        for (std::size_t dead = first; dead < x; ++dead)
          values[dead] = left + slope * static_cast<float>(dead - first + 1);
      }
    }
  }
};

/// How many pixels are dead.
struct DeadCount {
  std::size_t pixels = 0;
  std::size_t whole_rows = 0;

  void merge(const DeadCount& more) {
    pixels += more.pixels;
    whole_rows += more.whole_rows;
  }
  /// A few dead pixels are normal.
  std::optional<std::string> warning(const Shape& shape) const;
};

/// Fills `bits` for one row. A pixel is dead if, in any flat, it is no brighter than the dark, or responds a
/// tenth as much as most of its neighbours. The latter finds those that noise lifts just above the dark.
DeadCount find_dead_pixels(const References& references, std::size_t row, std::size_t columns,
                           std::span<DeadPixels::Word> bits);

}  // namespace sinoflow::methods
