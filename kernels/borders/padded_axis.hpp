#pragma once

#include "kernels/borders/border.hpp"

namespace sinoflow::inline kernels {

/// An axis of `size` samples that lie from `before` on in one of `length`.
struct PaddedAxis {
  std::size_t size = 0;
  std::size_t before = 0;
  std::size_t length = 0;
  Extension extension = Extension::edge;

  static constexpr PaddedAxis by(std::size_t size, std::size_t margin, Extension extension) {
    return {size, margin, size + 2 * margin, extension};
  }

  constexpr std::optional<std::size_t> sample_at(std::size_t place) const {
    return extended_index(static_cast<std::ptrdiff_t>(place - before), size, extension);
  }
};

/// Fills the padding of `padded`, which holds the samples in their places.
template <class T>
void fill_padding(const PaddedAxis axis, T* padded) {
  const auto fill = [&](std::size_t begin, std::size_t end) {
    for (std::size_t place = begin; place < end; ++place) {
      const std::optional<std::size_t> sample = axis.sample_at(place);
      padded[place] = sample ? padded[axis.before + *sample] : T{};
    }
  };
  fill(0, axis.before);
  fill(axis.before + axis.size, axis.length);
}

}  // namespace sinoflow::inline kernels
