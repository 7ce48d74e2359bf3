#include "formats/codecs/shuffle.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace sinoflow::inline formats {
namespace {

/// Interleaves as many whole groups as there are, and returns the elements done.
template <Bytes element>
std::size_t unshuffle_groups(const std::byte* planes, Bytes plane_size, std::size_t count,
                             std::byte* output) {
  constexpr std::size_t group = 32;  // Loops of a fixed length are vectorised without -O3.
  std::size_t done = 0;
  for (; done + group <= count; done += group) {
    std::array<std::byte, group * element> joined;
    for (std::size_t index = 0; index < group; ++index) {
#pragma GCC unroll 4
      for (Bytes byte = 0; byte < element; ++byte) {
        joined[index * element + byte] = planes[byte * plane_size + done + index];
      }
    }
    std::memcpy(output + done * element, joined.data(), joined.size());
  }
  return done;
}

}  // namespace

void shuffle(std::span<const std::byte> input, Bytes element, std::byte* output) {
  const std::size_t count = input.size() / element;
  for (Bytes byte = 0; byte < element; ++byte) {
    for (std::size_t index = 0; index < count; ++index) *output++ = input[index * element + byte];
  }
  std::ranges::copy(input.subspan(count * element), output);
}

void unshuffle(std::span<const std::byte> shuffled, Bytes element, std::size_t first, std::size_t count,
               std::byte* output) {
  const Bytes plane_size = shuffled.size() / element;
  const std::byte* planes = shuffled.data() + first;
  std::size_t done = 0;
  if (element == 2) done = unshuffle_groups<2>(planes, plane_size, count, output);
  if (element == 4) done = unshuffle_groups<4>(planes, plane_size, count, output);
  for (; done < count; ++done) {
    for (Bytes byte = 0; byte < element; ++byte)
      output[done * element + byte] = planes[byte * plane_size + done];
  }
}

}  // namespace sinoflow::inline formats
