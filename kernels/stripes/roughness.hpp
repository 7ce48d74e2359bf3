// How far a column is from its running mean, for vectors of columns on the host and single ones on a device.
#pragma once

#include <cstddef>

#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// The angles that the mean is over.
inline constexpr std::size_t roughness_window = 10;
/// The angles that are summed in single precision.
inline constexpr std::size_t roughness_band = 16;

/// The sum of the distances in a band of `line_count` lines. `load_line(0)` is half a window before the
/// first. Values are taken relative to that one, so that a constant column has a roughness of exactly 0.
template <class Load, class Magnitude>
SINOFLOW_HOST_AND_DEVICE auto roughness_of(std::size_t line_count, Load load_line, Magnitude magnitude) {
  using Samples = decltype(load_line(0));
  constexpr std::size_t window = roughness_window;
  const Samples level = load_line(0);
  const auto value = [&](std::size_t line) { return load_line(line) - level; };
  Samples running{};
  for (std::size_t line = 1; line + 1 < window; ++line) running += value(line);
  Samples distances{};
  for (std::size_t line = 0; line < line_count; ++line) {
    const Samples entering = value(line + window - 1);
    distances += magnitude(value(line + window / 2) * float{window} - (running + entering));
    running += entering - value(line);
  }
  return distances / float{window};
}

}  // namespace sinoflow::inline kernels
