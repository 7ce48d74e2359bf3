#include "formats/codecs.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <stdexcept>

#include "runtime/core/error.hpp"

namespace sinoflow {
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

Inflater::Inflater() : state_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {
  if (!state_) throw std::bad_alloc();
}

Bytes Inflater::inflate(std::span<const std::byte> stream, std::span<std::byte> output) {
  Bytes made = 0;
  if (libdeflate_zlib_decompress(state_.get(), stream.data(), stream.size(), output.data(), output.size(),
                                 &made) != LIBDEFLATE_SUCCESS) {
    throw Error("its deflate stream cannot be decoded");
  }
  return made;
}

Deflater::Deflater() : state_(libdeflate_alloc_compressor(1), libdeflate_free_compressor) {
  if (!state_) throw std::bad_alloc();
}

Bytes Deflater::bound(Bytes input) const { return libdeflate_zlib_compress_bound(state_.get(), input); }

Bytes Deflater::deflate(std::span<const std::byte> input, std::span<std::byte> stream) {
  const Bytes made =
      libdeflate_zlib_compress(state_.get(), input.data(), input.size(), stream.data(), stream.size());
  if (made == 0) throw std::logic_error("no room for a deflate stream");
  return made;
}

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

std::uint32_t fletcher32(std::span<const std::byte> bytes) {
  // A sum that is not zero never becomes zero: a multiple of 65535 is written as 65535.
  const auto reduced = [](std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; };
  constexpr Bytes run = 1_MiB;  // Far too short to overflow the sums.
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (Bytes start = 0; start < bytes.size(); start += run) {
    for (Bytes at = start; at < std::min(start + run, bytes.size()); at += 2) {
      const unsigned low = at + 1 < bytes.size() ? std::to_integer<unsigned>(bytes[at + 1]) : 0;
      sum += std::to_integer<unsigned>(bytes[at]) << 8U | low;
      sum_of_sums += sum;
    }
    sum = reduced(sum);
    sum_of_sums = reduced(sum_of_sums);
  }
  return static_cast<std::uint32_t>(sum_of_sums << 16U | sum);
}

}  // namespace sinoflow
