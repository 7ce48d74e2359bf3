#pragma once

#include <span>
#include <vector>

namespace sinoflow::methods {

/// The attenuation in one line of a view: where it is brightest, on the whole, and where it is darkest.
struct ViewLevels {
  float brightest = 0;
  float mean = 0;
  float darkest = 0;
  /// The darker of its two ends.
  float end = 0;

  /// Of a line of attenuations, which it reorders.
  static ViewLevels of(std::span<float> line);
};

/// Those that had no beam or much less than their neighbours, or in which something opaque was in the way.
/// `levels` are in the order of the angles, and so are the places that it returns.
std::vector<std::size_t> find_blank_views(std::span<const ViewLevels> levels);

}  // namespace sinoflow::methods
