#pragma once

#include <optional>

#include "kernels/borders/border.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
