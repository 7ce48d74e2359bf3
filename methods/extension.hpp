// What lies past the ends of an axis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace sinoflow {

class Parameters;

/// Each is repeated as often as needed.
enum class Extension : std::uint8_t {
  /// a a | a b c d | d d
  edge,
  /// b a | a b c d | d c
  symmetric,
  /// c b | a b c d | c b
  mirror,
  /// c d | a b c d | a b
  periodic,
  zero,
};

/// Adds `pad_method`, which names an extension in NumPy's words.
void declare_pad_method(Parameters& parameters, Extension& extension);

/// The sample that stands at `index` on an axis of `size`. None stands for a zero.
constexpr std::optional<std::size_t> extended_index(std::ptrdiff_t index, std::size_t size,
                                                    Extension extension) {
  const auto end = static_cast<std::ptrdiff_t>(size);
  if (index >= 0 && index < end) return index;
  if (extension == Extension::zero) return std::nullopt;
  if (extension == Extension::edge || size == 1) return index < 0 ? 0 : size - 1;
  const std::ptrdiff_t period = extension == Extension::periodic ? end
                                : extension == Extension::mirror ? 2 * end - 2
                                                                 : 2 * end;
  const std::ptrdiff_t phase = (index % period + period) % period;
  if (phase < end) return phase;
  return extension == Extension::mirror ? period - phase : period - 1 - phase;
}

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

}  // namespace sinoflow
