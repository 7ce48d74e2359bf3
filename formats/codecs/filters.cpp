#include "formats/codecs/filters.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>
extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/shuffle.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {
namespace {

using Input = std::span<const std::byte>;
using Output = std::span<std::byte>;

/// Takes a chunk apart from its front, and never reads past its end.
class Cursor {
 public:
  explicit Cursor(Input bytes) : left_(bytes) {}

  Input take(Bytes size) {
    if (size > left_.size()) throw Error("it ends too early");
    const Input taken = left_.first(size);
    left_ = left_.subspan(size);
    return taken;
  }
  std::uint64_t big_endian(Bytes size) {
    std::uint64_t number = 0;
    for (const std::byte byte : take(size)) number = number << 8U | std::to_integer<unsigned>(byte);
    return number;
  }

 private:
  Input left_;
};

Output fitted(Output room, Bytes size) {
  if (size > room.size()) throw Error("it is longer than its shape allows");
  return room.first(size);
}

/// Returns 0 where `room` is too small.
Bytes try_lzf(Input stored, Output room) {
  // The library reads a first byte without looking at the length.
  if (stored.empty() || stored.size() > UINT_MAX) throw Error("it has not the length of an LZF stream");
  const Bytes made = lzf_decompress(stored.data(), static_cast<unsigned>(stored.size()), room.data(),
                                    static_cast<unsigned>(std::min<Bytes>(room.size(), UINT_MAX)));
  if (made == 0 && errno != E2BIG) throw Error("its LZF stream cannot be decoded");
  return made;
}

/// The stream does not state it.
Bytes lzf_size(Input stored) {
  for (Bytes size = 2 * stored.size(); size < 8_GiB; size *= 2) {
    std::vector<std::byte> room(size);
    if (const Bytes made = try_lzf(stored, room); made > 0) return made;
  }
  throw Error("it decodes to 4 GiB or more");
}

/// Bytes that make no whole element were left at the end.
Bytes undo_shuffle(Bytes element, Input stored, Output room) {
  const Bytes whole = round_down(stored.size(), element);
  unshuffle(stored, element, 0, whole / element, fitted(room, stored.size()).data());
  std::ranges::copy(stored.subspan(whole), room.subspan(whole).begin());
  return stored.size();
}

template <class Number, class Difference>
void running_sum(Input input, bool is_swapped, std::byte* output) {
  // As NumPy's cumsum: integers wrap round, and floats are summed in a type that holds both.
  constexpr bool fits_float =
      sizeof(Number) == 4 && (sizeof(Difference) <= 2 || std::is_same_v<Difference, float>);
  using Sum = std::conditional_t<std::is_integral_v<Number>, std::uint64_t,
                                 std::conditional_t<fits_float, float, double>>;
  auto sum = static_cast<Sum>(-0.0);  // Only this zero leaves the first value's sign.
  for (Bytes at = 0; at < input.size(); at += sizeof(Difference), output += sizeof(Number)) {
    std::array<std::byte, sizeof(Difference)> bytes{};
    std::memcpy(bytes.data(), &input[at], bytes.size());
    if (is_swapped) std::ranges::reverse(bytes);
    sum += static_cast<Sum>(std::bit_cast<Difference>(bytes));
    const auto value = static_cast<Number>(sum);
    std::memcpy(output, &value, sizeof value);
  }
}

/// Sums the differences that numcodecs' delta filter stores.
Bytes undo_delta(SampleType values, SampleType differences, Input input, Output output) {
  if (input.size() % differences.size != 0) throw Error("it is not a whole number of differences");
  const Bytes size = input.size() / differences.size * values.size;
  output = fitted(output, size);
  with_sample(values, [&]<class Number>(Number /*zero*/) {
    with_sample(differences, [&]<class Difference>(Difference /*zero*/) {
      running_sum<Number, Difference>(input, differences.swapped, output.data());
    });
  });
  if (values.swapped) swap_bytes(output, values);
  return size;
}

void undo_lz4_block(Input stored, Output plain) {
  if (std::max(stored.size(), plain.size()) > LZ4_MAX_INPUT_SIZE ||
      LZ4_decompress_safe(reinterpret_cast<const char*>(stored.data()), reinterpret_cast<char*>(plain.data()),
                          static_cast<int>(stored.size()),
                          static_cast<int>(plain.size())) != static_cast<int>(plain.size())) {
    throw Error("one of its LZ4 blocks cannot be decoded");
  }
}

/// The decoded size, little-endian, and then one block.
Bytes undo_numcodecs_lz4(Input stored, Output room) {
  const Output plain = fitted(room, __builtin_bswap32(Cursor(stored).big_endian(4)));
  undo_lz4_block(stored.subspan(4), plain);
  return plain.size();
}

/// The decoded size and a block's, and then each block after its stored size.
Bytes undo_lz4(Input stored, Output room) {
  Cursor cursor(stored);
  const Output plain = fitted(room, cursor.big_endian(8));
  const Bytes block = cursor.big_endian(4);
  if (block == 0) throw Error("its LZ4 blocks have no length");
  for (Bytes done = 0; done < plain.size(); done += block) {
    const Output part = plain.subspan(done, std::min(block, plain.size() - done));
    const Input bytes = cursor.take(cursor.big_endian(4));
    if (bytes.size() == part.size()) {
      std::ranges::copy(bytes, part.begin());
    } else {
      undo_lz4_block(bytes, part);
    }
  }
  return plain.size();
}

/// `planes_of(size)` gives each block's planes in turn. The last few elements, short of 8, are plain.
template <class Planes>
void join_blocks(Cursor& cursor, Bytes element, std::size_t block, Output plain, const Planes& planes_of) {
  if (block == 0 || block % 8 != 0 || plain.size() % element != 0) {
    throw Error("its bitshuffle blocks do not fit its samples");
  }
  const std::size_t shuffled = round_down(plain.size() / element, 8);
  for (std::size_t done = 0; done < shuffled; done += block) {
    const std::size_t count = std::min(block, shuffled - done);
    join_bit_planes(planes_of(count * element), element, count, &plain[done * element]);
  }
  const Output rest = plain.subspan(shuffled * element);
  std::ranges::copy(cursor.take(rest.size()), rest.begin());
}

/// In elements. The format fixes this rule.
std::size_t usual_block(Bytes element) { return std::max<std::size_t>(round_down(8_KiB / element, 8), 128); }

Bytes undo_bitshuffle(const AppliedFilter& filter, Bytes element, Input stored, Output room) {
  Cursor cursor(stored);
  join_blocks(cursor, element, filter.block > 0 ? filter.block : usual_block(element),
              fitted(room, stored.size()), [&](Bytes size) { return cursor.take(size).data(); });
  return stored.size();
}

/// A chunk states its own block size. Detectors that write chunks directly may differ from the dataset's.
Bytes largest_block(const AppliedFilter& filter, Bytes element) {
  return std::max(1_MiB, filter.block * element);
}

/// Framed as `undo_lz4` has it, but each block is always compressed.
Bytes undo_compressed_bitshuffle(const AppliedFilter& filter, Bytes element, Input stored, Output room) {
  Cursor cursor(stored);
  const Output plain = fitted(room, cursor.big_endian(8));
  const Bytes stated = cursor.big_endian(4);
  const Bytes block = stated > 0 ? stated : usual_block(element) * element;
  std::vector<std::byte> planes;
  if (std::min(block, plain.size()) > largest_block(filter, element) || block % element != 0) {
    throw Error(fmt::format("its bitshuffle blocks have {} bytes, unlike its dataset's", block));
  }
  planes.resize(std::min(block, plain.size()));

  const bool is_zstd = filter.kind == Filter::bitshuffle_zstd;
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> zstd(is_zstd ? ZSTD_createDCtx() : nullptr,
                                                                     ZSTD_freeDCtx);
  if (is_zstd && !zstd) throw std::bad_alloc();
  join_blocks(cursor, element, block / element, plain, [&](Bytes size) {
    const Input bytes = cursor.take(cursor.big_endian(4));
    if (!is_zstd) {
      undo_lz4_block(bytes, {planes.data(), size});
    } else if (ZSTD_decompressDCtx(zstd.get(), planes.data(), size, bytes.data(), bytes.size()) != size) {
      throw Error("one of its Zstandard blocks cannot be decoded");
    }
    return planes.data();
  });
  return plain.size();
}

}  // namespace

std::string_view name_of(Filter filter) {
  constexpr std::array names{
      "deflate",        "shuffle",         "fletcher32", "lzf",  "blosc",  "lz4", "zstd", "bitshuffle",
      "bitshuffle+lz4", "bitshuffle+zstd", "gzip",       "zlib", "crc32c", "lz4", "delta"};
  return names.at(static_cast<std::size_t>(filter));
}

Bytes declared_size(Filter filter, Input stored) {
  Cursor cursor(stored);
  Bytes size = 0;
  switch (filter) {
    case Filter::lzf: return lzf_size(stored);
    case Filter::blosc: cursor.take(4); return __builtin_bswap32(cursor.big_endian(4));
    case Filter::zstd:
      size = ZSTD_getFrameContentSize(stored.data(), stored.size());
      if (size >= ZSTD_CONTENTSIZE_ERROR) throw Error("its Zstandard frame states no size");
      return size;
    case Filter::bitshuffle: return stored.size();
    default: return cursor.big_endian(8);
  }
}

Bytes undo_filter(const AppliedFilter& filter, Bytes element, Input stored, Output room) {
  switch (filter.kind) {
    case Filter::deflate:
    case Filter::gzip:
    case Filter::zlib:
    case Filter::blosc:
    case Filter::zstd: return decompress_at_most(filter, stored, room);
    case Filter::shuffle: return undo_shuffle(filter.element > 0 ? filter.element : element, stored, room);
    case Filter::delta: return undo_delta(filter.values, filter.differences, stored, room);
    case Filter::lzf:
      if (const Bytes made = try_lzf(stored, room); made > 0) return made;
      throw Error("it is longer than its shape allows");
    case Filter::numcodecs_lz4: return undo_numcodecs_lz4(stored, room);
    case Filter::lz4: return undo_lz4(stored, room);
    case Filter::bitshuffle: return undo_bitshuffle(filter, element, stored, room);
    case Filter::bitshuffle_lz4:
    case Filter::bitshuffle_zstd: return undo_compressed_bitshuffle(filter, element, stored, room);
    default: throw std::logic_error("a checksum is verified, not undone");
  }
}

Bytes filter_bytes(const AppliedFilter& filter, Bytes element, Bytes plain) {
  const Bytes block = std::min(plain, largest_block(filter, element));
  switch (filter.kind) {
    case Filter::deflate:
    case Filter::gzip:
    case Filter::zlib:
    case Filter::blosc:
    case Filter::zstd: return decompressor_bytes(filter, plain);
    case Filter::bitshuffle_lz4: return block;
    case Filter::bitshuffle_zstd: return block + decompressor_bytes(Filter::zstd, plain);
    default: return 0;
  }
}

}  // namespace sinoflow::inline formats
