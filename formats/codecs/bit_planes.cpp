
#include <array>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "formats/codecs/shuffle.hpp"

namespace sinoflow::inline formats {
namespace {

/// Takes the word as a matrix of 8 x 8 bits.
std::uint64_t transposed(std::uint64_t bits) {
  const auto exchange = [&](unsigned distance, std::uint64_t mask) {
    const std::uint64_t differing = (bits ^ bits >> distance) & mask;
    bits ^= differing ^ differing << distance;
  };
  exchange(7, 0x00AA00AA00AA00AA);
  exchange(14, 0x0000CCCC0000CCCC);
  exchange(28, 0x00000000F0F0F0F0);
  return bits;
}

#ifdef __SSE2__
constexpr std::size_t tile = 128;
constexpr Bytes widest_element = 8;

/// Makes one byte of each of `tile` elements from its 8 planes.
void join_tile(const std::byte* planes, Bytes plane_size, std::byte* bytes) {
  __m128i rows[8];
#pragma GCC unroll 8
  for (std::size_t row = 0; row < 8; ++row) {
    rows[row] = _mm_loadu_si128(reinterpret_cast<const __m128i*>(planes + row * plane_size));
  }
  // Sixteen transposes at once, after which row k holds the elements k, k + 8, k + 16 and so on.
#pragma GCC unroll 3
  for (int distance = 1; distance < 8; distance *= 2) {
    const __m128i mask = _mm_set1_epi8(distance == 1 ? 0x55 : distance == 2 ? 0x33 : 0x0F);
#pragma GCC unroll 8
    for (int row = 0; row < 8; ++row) {
      if ((row & distance) != 0) continue;
      const __m128i differing = (_mm_srli_epi64(rows[row], distance) ^ rows[row + distance]) & mask;
      rows[row + distance] ^= differing;
      rows[row] ^= _mm_slli_epi64(differing, distance);
    }
  }
  // Three perfect shuffles interleave eight rows.
#pragma GCC unroll 3
  for (int round = 0; round < 3; ++round) {
    __m128i mixed[8];
#pragma GCC unroll 4
    for (std::size_t row = 0; row < 4; ++row) {
      mixed[2 * row] = _mm_unpacklo_epi8(rows[row], rows[row + 4]);
      mixed[2 * row + 1] = _mm_unpackhi_epi8(rows[row], rows[row + 4]);
    }
#pragma GCC unroll 8
    for (std::size_t row = 0; row < 8; ++row) rows[row] = mixed[row];
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < 8; ++row) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes + 16 * row), rows[row]);
  }
}
#endif

}  // namespace

void join_bit_planes(const std::byte* planes, Bytes element, std::size_t count, std::byte* output) {
  const Bytes plane_size = count / 8;
  std::size_t done = 0;
#ifdef __SSE2__
  for (; element <= widest_element && done + tile <= count; done += tile) {
    std::array<std::byte, tile * widest_element> bytes;
    for (Bytes byte = 0; byte < element; ++byte) {
      join_tile(planes + byte * count + done / 8, plane_size, &bytes[byte * tile]);
    }
    unshuffle(std::span(bytes).first(tile * element), element, 0, tile, output + done * element);
  }
#endif
  for (; done < count; done += 8) {
    for (Bytes byte = 0; byte < element; ++byte) {
      std::uint64_t bits = 0;
      for (std::size_t bit = 0; bit < 8; ++bit) {
        bits |= std::to_integer<std::uint64_t>(planes[byte * count + bit * plane_size + done / 8]) << 8 * bit;
      }
      bits = transposed(bits);
      for (std::size_t index = 0; index < 8; ++index) {
        output[(done + index) * element + byte] = static_cast<std::byte>(bits >> 8 * index);
      }
    }
  }
}

}  // namespace sinoflow::inline formats
