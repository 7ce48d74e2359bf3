#pragma once

#include <cstddef>
#include <cstdint>

namespace sinoflow {

/// What a window sees past the end of an axis.
enum class Border : std::uint8_t {
  /// a a | a b c d | d d
  edge,
  /// b a | a b c d | d c, as often as needed.
  symmetric,
  /// The index of the window's own centre.
  centre,
};

/// The index that stands for `centre + offset` on an axis of `length`.
constexpr std::size_t neighbour(std::size_t centre, std::ptrdiff_t offset, std::size_t length,
                                Border border) {
  const auto end = static_cast<std::ptrdiff_t>(length);
  const std::ptrdiff_t index = static_cast<std::ptrdiff_t>(centre) + offset;
  if (index >= 0 && index < end) return index;
  if (border == Border::centre) return centre;
  if (border == Border::edge) return index < 0 ? 0 : length - 1;
  const std::ptrdiff_t phase = (index < 0 ? -1 - index : index) % (2 * end);
  return phase < end ? phase : 2 * end - 1 - phase;
}

/// Where a window of `size` starts. An even one reaches further back than forward.
constexpr std::ptrdiff_t first_offset(std::size_t size) { return -static_cast<std::ptrdiff_t>(size / 2); }

}  // namespace sinoflow
