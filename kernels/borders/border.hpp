#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace sinoflow::inline kernels {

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

/// How the signal `a b c d` goes on past its ends, as far as needed.
enum class Extension : std::uint8_t {
  /// a a | a b c d | d d
  edge,
  /// b a | a b c d | d c
  symmetric,
  /// c b | a b c d | c b
  mirror,
  periodic,
  zero,
};

/// The sample that stands at `index` of an extended signal of `length`, or none where that is a zero.
constexpr std::optional<std::size_t> extended_index(std::ptrdiff_t index, std::size_t length,
                                                    Extension extension) {
  const auto end = static_cast<std::ptrdiff_t>(length);
  if (index >= 0 && index < end) return index;
  switch (extension) {
    case Extension::edge: return neighbour(0, index, length, Border::edge);
    case Extension::symmetric: return neighbour(0, index, length, Border::symmetric);
    case Extension::mirror: {
      const std::ptrdiff_t phase = end == 1 ? 0 : (index < 0 ? -index : index) % (2 * end - 2);
      return phase < end ? phase : 2 * end - 2 - phase;
    }
    case Extension::periodic: return (index % end + end) % end;
    default: return std::nullopt;
  }
}

}  // namespace sinoflow::inline kernels
