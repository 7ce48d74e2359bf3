// A bitonic sort with a column in each lane. Keys hold the value and then the angle, which makes it stable.
#include "methods/stripe/sort_kernels.hpp"

#include <type_traits>

#include "methods/median/evaluate.hpp"
#include "methods/simd/transpose.hpp"

namespace sinoflow {
namespace SINOFLOW_ISA {
namespace {

using Bits = Vector<std::uint64_t>;
// Before AVX-512 there is no minimum of 64-bit integers, so each key is also a positive, normal double.
#ifdef __AVX512F__
using Keys = Bits;
constexpr std::size_t block_size = 16;
#else
using Keys = Vector<double>;
constexpr std::size_t block_size = 8;
#endif
constexpr unsigned angle_bits = 29;
constexpr std::uint64_t normal_bit = std::uint64_t{1} << (32 + angle_bits);
constexpr std::uint64_t past_the_end = 2 * normal_bit - 1;

constexpr std::size_t key_lanes = lanes<std::uint64_t>;
constexpr std::size_t groups = tile_columns / key_lanes;

/// As many keys as the registers hold. The gap keeps strides of a power of two out of one set of the cache.
struct KeyBlock {
  Keys keys[block_size];
  Keys gap;
};

std::size_t blocks_for(std::size_t angles) { return (angles + block_size - 1) / block_size; }

std::size_t sort_scratch_bytes(std::size_t angles) {
  return (groups * blocks_for(angles) + 1) * sizeof(KeyBlock);
}

template <class T>
Keys make_keys(const T* from, std::size_t angle) {
  using Words = Vector<std::int32_t, key_lanes>;
  using Values = Vector<float, key_lanes>;
  Values values;
  if constexpr (std::is_same_v<T, float>) {
    values = load<T, key_lanes>(from) + 0.0F;
  } else {
    values = __builtin_convertvector(__builtin_convertvector(load<T, key_lanes>(from), Words), Values);
  }
  auto bits = reinterpret_cast<Words>(values);
  bits = (bits & 0x7FFFFFFF) > 0x7F800000 ? Words{} + 0x7FC00000 : bits;  // One NaN for all.
  const auto ordered = reinterpret_cast<Vector<std::uint32_t, key_lanes>>(bits ^ ((bits >> 31) | INT32_MIN));
  return reinterpret_cast<Keys>(__builtin_convertvector(ordered, Bits) << angle_bits | (normal_bit | angle));
}

[[gnu::always_inline]] inline void order(Keys& low, Keys& high) {
  const Keys least = minimum(low, high);
#ifdef __AVX512F__
  high ^= low ^ least;  // One instruction, which more of the processor's ports can run than a maximum.
#else
  high = maximum(low, high);
#endif
  low = least;
}

/// Sorts a bitonic sequence, or with `mirrored` two ascending halves.
template <std::size_t count, bool mirrored>
[[gnu::always_inline]] inline void merge_registers(Keys* keys) {
  if constexpr (count > 1) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count / 2; ++i)
      order(keys[i], keys[mirrored ? count - 1 - i : count / 2 + i]);
    merge_registers<count / 2, false>(keys);
    merge_registers<count / 2, false>(keys + count / 2);
  }
}

/// Merges sorted blocks. Every exchange puts the larger key last, so the blocks that are missing to a power
/// of two can all be one block of the largest key.
class BlockMerger {
 public:
  BlockMerger(KeyBlock* blocks, std::size_t count, KeyBlock& missing)
      : blocks_(blocks), count_(count), missing_(missing) {}

  void sort() const {
    std::size_t span = 1;
    while (span < count_) span *= 2;
    sort(0, span);
  }

 private:
  // Depth first, so that most passes stay in the first cache.
  void sort(std::size_t first, std::size_t span) const {
    if (span == 1) return;
    sort(first, span / 2);
    if (first + span / 2 >= count_) return;
    sort(first + span / 2, span / 2);
    merge<true>(first, span);
  }

  template <bool mirrored>
  void merge(std::size_t first, std::size_t span) const {
    const std::size_t radix = minimum(span, block_size);
    switch (radix) {
      case 2: pass<2, mirrored>(first, span); break;
      case 4: pass<4, mirrored>(first, span); break;
      case 8: pass<8, mirrored>(first, span); break;
      default: pass<block_size, mirrored>(first, span);
    }
    const std::size_t part = span / radix;
    for (std::size_t block = first; block < minimum(first + span, count_); block += part) {
      part == 1 ? merge_within(blocks_[block]) : merge<false>(block, part);
    }
  }

  static void merge_within(KeyBlock& block) {
    Keys keys[block_size];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < block_size; ++i) keys[i] = block.keys[i];
    merge_registers<block_size, false>(keys);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < block_size; ++i) block.keys[i] = keys[i];
  }

  /// The first stages of a merge, as many as leave `radix` independent parts, in one pass over memory.
  template <std::size_t radix, bool mirrored>
  [[gnu::noinline]] void pass(std::size_t first, std::size_t span) const {
    const std::size_t part = span / radix;
    const auto backwards = [](std::size_t leg) { return mirrored && leg >= radix / 2; };
    for (std::size_t offset = 0; offset < part; ++offset) {
      Keys* legs[radix];
#pragma GCC unroll 16
      for (std::size_t leg = 0; leg < radix; ++leg) {
        const std::size_t block = first + leg * part + (backwards(leg) ? part - 1 - offset : offset);
        legs[leg] = block < count_ ? blocks_[block].keys : missing_.keys;
      }
#pragma GCC unroll 1
      for (std::size_t i = 0; i < block_size; ++i) {
        Keys keys[radix];
#pragma GCC unroll 16
        for (std::size_t leg = 0; leg < radix; ++leg)
          keys[leg] = legs[leg][backwards(leg) ? block_size - 1 - i : i];
        merge_registers<radix, mirrored>(keys);
#pragma GCC unroll 16
        for (std::size_t leg = 0; leg < radix; ++leg)
          legs[leg][backwards(leg) ? block_size - 1 - i : i] = keys[leg];
      }
    }
  }

  KeyBlock* blocks_;
  std::size_t count_;
  KeyBlock& missing_;
};

[[gnu::noinline]] void sort_within(KeyBlock& block) {
  evaluate<sorting_network<block_size>>([&](std::size_t index) { return block.keys[index]; },
                                        [&](std::size_t rank, Keys key) { block.keys[rank] = key; });
}

/// Each line of a tile is a cache miss that the processor cannot foresee.
constexpr std::size_t lines_ahead = 32;

// Unless it is inlined, g++ takes this for a function without effect, and drops the calls.
template <class T>
[[gnu::always_inline]] inline void prefetch_line(const T* lines, const Tile& tile, std::size_t angle) {
  if (angle >= tile.angles) return;
  __builtin_prefetch(lines + angle * tile.line_stride, 0, 2);
  __builtin_prefetch(lines + angle * tile.line_stride + tile.columns - 1, 0, 2);
}

/// The blocks of one group of lanes follow each other. Each is left sorted.
template <class T>
void load_blocks(const T* lines, const Tile tile, KeyBlock* blocks) {
  const std::size_t count = blocks_for(tile.angles);
  T narrow[tile_columns]{};
  for (std::size_t block = 0; block < count; ++block) {
    for (std::size_t index = 0; index < block_size; ++index) {
      const std::size_t angle = block * block_size + index;
      prefetch_line(lines, tile, angle + lines_ahead);
      const T* line = lines + minimum(angle, tile.angles - 1) * tile.line_stride;
      if (tile.columns < tile_columns) {
        __builtin_memcpy(narrow, line, tile.columns * sizeof(T));
        line = narrow;
      }
      for (std::size_t group = 0; group < groups; ++group) {
        blocks[group * count + block].keys[index] = angle < tile.angles
                                                        ? make_keys(line + group * key_lanes, angle)
                                                        : reinterpret_cast<Keys>(broadcast(past_the_end));
      }
    }
    for (std::size_t group = 0; group < groups; ++group) sort_within(blocks[group * count + block]);
  }
}

/// Seen as 32-bit words and transposed, the keys fall into an angle and a value for each column.
void store_columns(const KeyBlock* blocks, const Tile tile, std::size_t first_column) {
  constexpr std::size_t side = lanes<float>;
  constexpr unsigned spare_bits = 32 - angle_bits;
  for (std::size_t rank = 0; rank < tile.angles; rank += side) {
    const Keys* const keys = blocks[rank / block_size].keys + rank % block_size;
    Ints words[side];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < side; ++i) {
      words[i] = reinterpret_cast<Ints>(reinterpret_cast<Bits>(keys[i]) << spare_bits);
    }
    transpose(words);
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < key_lanes; ++lane) {
      if (first_column + lane >= tile.columns) break;
      const std::size_t at = (first_column + lane) * tile.column_stride + rank;
      const Ints ordered = words[2 * lane + 1];
      store(tile.sorted + at, reinterpret_cast<Floats>(ordered ^ (~(ordered >> 31) | INT32_MIN)));
      store(tile.origins + at, reinterpret_cast<Vector<std::uint32_t>>(words[2 * lane]) >> spare_bits);
    }
  }
}

template <class T>
void sort_tile(const T* lines, const Tile& tile, void* scratch) {
  const std::size_t count = blocks_for(tile.angles);
  auto* const blocks = static_cast<KeyBlock*>(scratch);
  KeyBlock& missing = blocks[groups * count];
  for (Keys& keys : missing.keys) keys = reinterpret_cast<Keys>(broadcast(past_the_end));
  load_blocks(lines, tile, blocks);
  for (std::size_t group = 0; group * key_lanes < tile.columns; ++group) {
    BlockMerger(blocks + group * count, count, missing).sort();
    store_columns(blocks + group * count, tile, group * key_lanes);
  }
}

/// The origins come from main memory, so those at `upcoming` are fetched meanwhile.
void scatter(const float* __restrict ranked, const std::uint32_t* __restrict origins, std::size_t count,
             const std::uint32_t* upcoming, float* __restrict column) {
  constexpr std::size_t per_line = 16;
  std::size_t rank = 0;
  for (; rank + per_line <= count; rank += per_line) {
    __builtin_prefetch(upcoming + rank, 0, 2);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < per_line; ++i) column[origins[rank + i]] = ranked[rank + i];
  }
  for (; rank < count; ++rank) column[origins[rank]] = ranked[rank];
}

Floats made_finite(Floats values) {
  const Floats bounded = maximum(broadcast(-__FLT_MAX__), minimum(broadcast(__FLT_MAX__), values));
  return magnitude(bounded) <= __FLT_MAX__ ? bounded : Floats{};
}

template <class T>
void store_line(T* to, Floats values, std::size_t count) {
  Vector<T, lanes<float>> converted;
  if constexpr (std::is_same_v<T, float>) {
    converted = values;
  } else {
    converted = __builtin_convertvector(__builtin_convertvector(values, Ints), decltype(converted));
  }
  if (count >= lanes<float>) return store(to, converted);
  T partial[lanes<float>];
  store(partial, converted);
  __builtin_memcpy(to, partial, count * sizeof(T));
}

template <class T>
void unsort_tile(const float* ranked, const Tile& shared_tile, T* lines, bool finite, float* scratch) {
  constexpr std::size_t side = lanes<float>;
  const Tile tile = shared_tile;  // A copy, which the stores cannot alias.
  for (std::size_t column = 0; column < tile.columns; ++column) {
    const std::size_t start = column * tile.column_stride;
    const std::size_t next = minimum(column + 1, tile.columns - 1) * tile.column_stride;
    scatter(ranked + start, tile.origins + start, tile.angles, tile.origins + next, scratch + start);
  }
  for (std::size_t angle = 0; angle < tile.angles; angle += side) {
    for (std::size_t i = 0; i < side; ++i) prefetch_line(lines, tile, angle + lines_ahead + i);
    for (std::size_t column = 0; column < tile.columns; column += side) {
      Floats square[side];
#pragma GCC unroll 16
      for (std::size_t i = 0; i < side; ++i)
        square[i] = load(scratch + (column + i) * tile.column_stride + angle);
      transpose(square);
      for (std::size_t i = 0; i < minimum(side, tile.angles - angle); ++i) {
        store_line(lines + (angle + i) * tile.line_stride + column,
                   finite ? made_finite(square[i]) : square[i], tile.columns - column);
      }
    }
  }
}

}  // namespace
}  // namespace SINOFLOW_ISA

template <>
const SortKernels& kernels_for<SortKernels, Isa::SINOFLOW_ISA>() {
  using namespace SINOFLOW_ISA;
  static constexpr SortKernels table{{sort_tile<std::uint16_t>, unsort_tile<std::uint16_t>},
                                     {sort_tile<float>, unsort_tile<float>},
                                     sort_scratch_bytes};
  return table;
}

}  // namespace sinoflow
