#pragma once

#include <optional>

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

struct Flips {
  bool up_down = false;
  bool left_right = false;
};

/// What a file says must be done to its stored pixels, in this order.
struct PixelCorrections {
  /// These are undone, so a crop counts in the frame as it is afterwards.
  Flips flips;
  /// For each pixel of that frame, whether it has no data. Null for none.
  std::shared_ptr<const std::vector<bool>> mask;
  /// A stored value that says the same. Such pixels are interpolated along their row.
  std::optional<float> no_data;
  /// A stored value stands for value * scale + offset.
  double scale = 1;
  double offset = 0;

  bool is_packed() const { return scale != 1 || offset != 0; }
};

/// Dectris detectors give 2^32 - 1 for a pixel without data, and 2^32 - 2 for a bad one. Both load as this.
inline constexpr float no_data_in_uint32 = 0x1p32F;

std::unique_ptr<FrameStack> corrected(std::unique_ptr<FrameStack> stack, PixelCorrections corrections);

}  // namespace sinoflow::loaders
