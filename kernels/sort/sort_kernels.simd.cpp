// A bitonic sort with a column in each lane. A key has 32 bits: the value's place on a scale that spans its
// column, and then the angle, which makes the sort stable. Keys with the whole value would fill twice the
// vectors. The few different values that share a place are put in order afterwards.
#include "kernels/sort/sort_kernels.hpp"

#include <type_traits>

#include "kernels/median/evaluate.hpp"
#include "kernels/simd/order_keys.hpp"
#include "kernels/simd/transpose.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

using Keys = Ints;
constexpr std::size_t side = lanes<float>;
constexpr std::size_t groups = tile_columns / side;
constexpr std::size_t block_size = 16;
constexpr std::int32_t past_the_end = INT32_MAX;

/// As many keys as the registers hold. The gap keeps strides of a power of two out of one set of the cache.
struct KeyBlock {
  Keys keys[block_size];
  Keys gap;
};

std::size_t blocks_for(std::size_t angles) { return (angles + block_size - 1) / block_size; }

/// From one unsorted column in the scratch to the next: whole blocks, and an odd number of cache lines.
std::size_t unsorted_stride(std::size_t angles) { return (blocks_for(angles) | 1U) * block_size; }

/// A column for each lane, the blocks of each group of lanes, and the one that stands for the missing.
std::size_t sort_scratch_bytes(std::size_t angles) {
  return side * unsorted_stride(angles) * sizeof(float) +
         (groups * blocks_for(angles) + 1) * sizeof(KeyBlock);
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
    const auto backwards = [](std::size_t input) { return mirrored && input >= radix / 2; };
    for (std::size_t offset = 0; offset < part; ++offset) {
      Keys* inputs[radix];
#pragma GCC unroll 16
      for (std::size_t input = 0; input < radix; ++input) {
        const std::size_t block = first + input * part + (backwards(input) ? part - 1 - offset : offset);
        inputs[input] = block < count_ ? blocks_[block].keys : missing_.keys;
      }
#pragma GCC unroll 1
      for (std::size_t i = 0; i < block_size; ++i) {
        Keys keys[radix];
#pragma GCC unroll 16
        for (std::size_t input = 0; input < radix; ++input)
          keys[input] = inputs[input][backwards(input) ? block_size - 1 - i : i];
        merge_registers<radix, mirrored>(keys);
#pragma GCC unroll 16
        for (std::size_t input = 0; input < radix; ++input)
          inputs[input][backwards(input) ? block_size - 1 - i : i] = keys[input];
      }
    }
  }

  KeyBlock* blocks_;
  std::size_t count_;
  KeyBlock& missing_;
};

/// Each line of a tile is a cache miss that the processor cannot foresee.
constexpr std::size_t lines_ahead = 32;

// Unless it is inlined, g++ takes this for a function without effect, and drops the calls.
template <class T>
[[gnu::always_inline]] inline void prefetch_line(const T* lines, const Tile& tile, std::size_t angle) {
  if (angle >= tile.angles) return;
  __builtin_prefetch(lines + angle * tile.line_stride, 0, 2);
  __builtin_prefetch(lines + angle * tile.line_stride + tile.columns - 1, 0, 2);
}

template <class T>
Floats load_values(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    const Floats values = load(from) + 0.0F;
    return magnitude(values) <= __builtin_inff() ? values
                                                 : broadcast(__builtin_nanf(""));  // One NaN for all.
  } else {
    return to_floats(__builtin_convertvector(load<T, side>(from), Ints));
  }
}

/// For each lane.
struct ValueRange {
  Floats least = broadcast(__FLT_MAX__);
  Floats largest = broadcast(-__FLT_MAX__);

  /// NaN changes nothing.
  void add(Floats low, Floats high) {
    least = minimum(low, least);
    largest = maximum(high, largest);
  }
};

/// Finds what each column's scale spans. Any span gives the same result, but a tight one is faster.
class ExtentFinder {
 public:
  void add(Floats values) {
    const Floats finite_or_nan = values + values * 0.0F;
    all_.add(finite_or_nan, finite_or_nan);
    of_pairs_.add(maximum(finite_or_nan, previous_), minimum(finite_or_nan, previous_));
    previous_ = finite_or_nan;
  }

  /// The finite values, without those that lie far out at a single angle.
  ValueRange extent() const {
    const Floats margin = 4 * (of_pairs_.largest - of_pairs_.least);
    return {margin > 0 ? maximum(all_.least, of_pairs_.least - margin) : all_.least,
            margin > 0 ? minimum(all_.largest, of_pairs_.largest + margin) : all_.largest};
  }

 private:
  ValueRange all_;
  /// What two neighbouring angles both reach.
  ValueRange of_pairs_;
  Floats previous_ = broadcast(__builtin_nanf(""));
};

/// Fills the blocks with the values themselves. The last line is repeated to the end of its block.
template <class T>
void load_blocks(const T* lines, const Tile tile, KeyBlock* blocks, ValueRange* extents) {
  const std::size_t count = blocks_for(tile.angles);
  T narrow[tile_columns]{};
  ExtentFinder finders[groups];
  for (std::size_t angle = 0; angle < count * block_size; ++angle) {
    prefetch_line(lines, tile, angle + lines_ahead);
    const T* line = lines + minimum(angle, tile.angles - 1) * tile.line_stride;
    if (tile.columns < tile_columns) {
      __builtin_memcpy(narrow, line, tile.columns * sizeof(T));
      line = narrow;
    }
    for (std::size_t group = 0; group < groups; ++group) {
      const Floats values = load_values(line + group * side);
      if (angle < tile.angles) finders[group].add(values);
      blocks[group * count + angle / block_size].keys[angle % block_size] = reinterpret_cast<Keys>(values);
    }
  }
  for (std::size_t group = 0; group < groups; ++group) extents[group] = finders[group].extent();
}

/// At least so many that a float can count the places in the other bits.
unsigned angle_bits_for(std::size_t angles) { return 64 - __builtin_clzll(angles | 0xFFU); }

/// Writes `change` of a block's vectors to that block's place in the columns of the first `count` lanes.
template <class T, class Change>
[[gnu::always_inline]] inline void store_by_column(const KeyBlock& block, T* columns, std::size_t count,
                                                   std::size_t stride, Change change) {
  for (std::size_t first = 0; first < block_size; first += side) {
    Vector<T> square[side];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < side; ++i)
      square[i] = reinterpret_cast<Vector<T>>(change(block.keys[first + i]));
    transpose(square);
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < side; ++lane) {
      if (lane < count) store(columns + lane * stride + first, square[lane]);
    }
  }
}

// From here to `sort_tile`, a tile has a column for each lane at most.

/// Moves the values in the blocks to `unsorted`, and leaves each block with their keys, sorted.
[[gnu::noinline, gnu::flatten]] void make_keys(KeyBlock* blocks, const Tile tile, const ValueRange extent,
                                               float* unsorted) {
  using Words = Vector<std::uint32_t>;
  const unsigned angle_bits = angle_bits_for(tile.angles);
  const Floats last_place = broadcast(static_cast<float>(UINT32_MAX >> angle_bits));
  const Floats scale = last_place / (extent.largest - extent.least);
  Words tag = broadcast(std::uint32_t{1} << 31U);  // The angle, and the sign that keys are compared with.
  for (std::size_t first = 0; first < tile.angles; first += block_size) {
    for (std::size_t lane = 0; lane < tile.columns; ++lane) {
      __builtin_prefetch(tile.origins + lane * tile.column_stride + first, 0, 2);  // For `store_origins`.
    }
    KeyBlock& block = blocks[first / block_size];
    store_by_column(block, unsorted + first, side, unsorted_stride(tile.angles),
                    [](Keys bits) { return bits; });
    const auto key_at = [&](std::size_t index) {
      const Floats distance = (reinterpret_cast<Floats>(block.keys[index]) - extent.least) * scale;
      const Ints place = to_ints(maximum(minimum(distance, last_place), Floats{}));
      const Words angle = tag + static_cast<std::uint32_t>(index);
      return reinterpret_cast<Keys>((reinterpret_cast<Words>(place) << angle_bits) ^ angle);
    };
    for (std::size_t i = 0; i < block_size; ++i) block.keys[i] = key_at(i);
    tag += block_size;
    for (std::size_t i = tile.angles - first; i < block_size; ++i) block.keys[i] = broadcast(past_the_end);
    evaluate<sorting_network<block_size>>([&](std::size_t index) { return block.keys[index]; },
                                          [&](std::size_t rank, Keys key) { block.keys[rank] = key; });
  }
}

/// The ranks past the last get the last angle.
[[gnu::noinline]] void store_origins(const KeyBlock* blocks, const Tile tile) {
  const Ints mask = broadcast((1 << angle_bits_for(tile.angles)) - 1);
  const Ints last = broadcast(static_cast<std::int32_t>(tile.angles - 1));
  for (std::size_t first = 0; first < tile.angles; first += block_size) {
    __builtin_prefetch(tile.sorted + first, 0, 2);  // For the first `gather`.
    store_by_column(blocks[first / block_size], tile.origins + first, tile.columns, tile.column_stride,
                    [&](Keys keys) { return minimum(keys & mask, last); });
  }
}

/// Two from one load, since loads and stores set the pace of `gather` and `scatter`.
struct OriginPair {
  explicit OriginPair(const std::uint32_t* origins) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    std::uint64_t both = 0;
    __builtin_memcpy(&both, origins, sizeof both);
    first = both & UINT32_MAX;
    second = both >> 32U;
  }

  std::size_t first;
  std::size_t second;
};

/// Through an integer register, which has more ports to memory than a float's.
void copy_bits(const float* from, float* to) { __builtin_memcpy(to, from, sizeof(float)); }

/// Fills whole blocks. The ranks go to main memory, so those at `upcoming` are fetched meanwhile.
[[gnu::noinline]] void gather(const float* column, const std::uint32_t* origins, std::size_t count,
                              const float* upcoming, float* ranked) {
  for (std::size_t rank = 0; rank < count; rank += block_size) {
    __builtin_prefetch(upcoming + rank, 0, 2);
#pragma GCC unroll 8
    for (std::size_t i = rank; i < rank + block_size; i += 2) {
      const OriginPair pair(origins + i);
      copy_bits(column + pair.first, ranked + i);
      copy_bits(column + pair.second, ranked + i + 1);
    }
  }
}

/// What `to_keys` does to a vector.
std::int32_t key_of(float value) {
  const auto bits = __builtin_bit_cast(std::int32_t, value);
  return bits ^ ((bits >> 31) & INT32_MAX);
}

/// A stable insertion sort of a column that is nearly in order. It gives up where `sort_by_bytes` is faster.
[[gnu::noinline]] bool sort_by_insertion(float* values, std::uint32_t* origins, std::size_t count) {
  std::size_t moves = 0;
  for (std::size_t first = 1; first < count; first += side) {
    const std::size_t end = minimum(first + side, count);
    if (end == first + side && !any(to_keys(load(values + first - 1)) > to_keys(load(values + first))))
      continue;
    for (std::size_t rank = first; rank < end; ++rank) {
      const float value = values[rank];
      const std::uint32_t origin = origins[rank];
      std::size_t place = rank;
      for (; place > 0 && key_of(values[place - 1]) > key_of(value); --place) {
        values[place] = values[place - 1];
        origins[place] = origins[place - 1];
      }
      values[place] = value;
      origins[place] = origin;
      moves += rank - place;
    }
    if (moves > count) return false;
  }
  return true;
}

/// A stable radix sort, for a column whose outliers leave the rest too few places on its scale.
[[gnu::noinline]] void sort_by_bytes(const float* column, std::size_t count, std::uint32_t* origins,
                                     std::uint32_t* spare) {
  const auto byte = [&](std::size_t angle, std::size_t which) {
    return (static_cast<std::uint32_t>(key_of(column[angle]) ^ INT32_MIN) >> (8 * which)) & 0xFFU;
  };
  std::uint32_t next[4][256]{};
  for (std::uint32_t angle = 0; angle < count; ++angle) {
    origins[angle] = angle;
    for (std::size_t which = 0; which < 4; ++which) ++next[which][byte(angle, which)];
  }
  for (std::size_t which = 0; which < 4; ++which) {
    std::uint32_t end = 0;
    for (std::uint32_t& entry : next[which]) {
      end += entry;
      entry = end - entry;
    }
    const std::uint32_t* const from = which % 2 == 0 ? origins : spare;
    std::uint32_t* const to = which % 2 == 0 ? spare : origins;
    for (std::size_t rank = 0; rank < count; ++rank) to[next[which][byte(from[rank], which)]++] = from[rank];
  }
}

/// Fetches the values to their ranks, and goes from the order of the keys to theirs.
void store_values(const float* unsorted, const Tile tile, std::uint32_t* spare) {
  for (std::size_t lane = 0; lane < tile.columns; ++lane) {
    const float* const column = unsorted + lane * unsorted_stride(tile.angles);
    float* const sorted = tile.sorted + lane * tile.column_stride;
    std::uint32_t* const origins = tile.origins + lane * tile.column_stride;
    gather(column, origins, tile.angles, lane + 1 < tile.columns ? sorted + tile.column_stride : sorted,
           sorted);
    if (sort_by_insertion(sorted, origins, tile.angles)) continue;
    sort_by_bytes(column, tile.angles, origins, spare);
    gather(column, origins, tile.angles, sorted, sorted);
  }
}

template <class T>
void sort_tile(const T* lines, const Tile& tile, void* scratch) {
  const std::size_t count = blocks_for(tile.angles);
  auto* const unsorted = static_cast<float*>(scratch);
  auto* const all_blocks = reinterpret_cast<KeyBlock*>(unsorted + side * unsorted_stride(tile.angles));
  KeyBlock& missing = all_blocks[groups * count];
  for (Keys& keys : missing.keys) keys = broadcast(past_the_end);
  ValueRange extents[groups];
  load_blocks(lines, tile, all_blocks, extents);
  for (std::size_t group = 0; group * side < tile.columns; ++group) {
    Tile part = tile;
    part.columns = minimum(side, tile.columns - group * side);
    part.sorted += group * side * tile.column_stride;
    part.origins += group * side * tile.column_stride;
    KeyBlock* const blocks = all_blocks + group * count;
    make_keys(blocks, part, extents[group], unsorted);
    BlockMerger(blocks, count, missing).sort();
    store_origins(blocks, part);
    store_values(unsorted, part, reinterpret_cast<std::uint32_t*>(blocks));
  }
}

/// The origins come from main memory, so those at `upcoming` are fetched meanwhile.
[[gnu::noinline]] void scatter(const float* ranked, const std::uint32_t* origins, std::size_t count,
                               const std::uint32_t* upcoming, float* column) {
  constexpr std::size_t per_line = 16;
  std::size_t rank = 0;
  for (; rank + per_line <= count; rank += per_line) {
    __builtin_prefetch(upcoming + rank, 0, 2);
#pragma GCC unroll 8
    for (std::size_t i = rank; i < rank + per_line; i += 2) {
      const OriginPair pair(origins + i);
      copy_bits(ranked + i, column + pair.first);
      copy_bits(ranked + i + 1, column + pair.second);
    }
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
    converted = __builtin_convertvector(to_ints(values), decltype(converted));
  }
  if (count >= lanes<float>) return store(to, converted);
  T partial[lanes<float>];
  store(partial, converted);
  __builtin_memcpy(to, partial, count * sizeof(T));
}

template <class T>
void unsort_tile(const float* ranked, const Tile& shared_tile, T* lines, bool finite, float* scratch) {
  const Tile tile = shared_tile;  // A copy, which the stores cannot alias.
  for (std::size_t column = 0; column < tile.columns; ++column) {
    const std::size_t start = column * tile.column_stride;
    const std::size_t next = minimum(column + 1, tile.columns - 1) * tile.column_stride;
    scatter(ranked + start, tile.origins + start, tile.angles, tile.origins + next, scratch + start);
  }
  for (std::size_t angle = 0; angle < tile.angles; angle += side) {
    Floats squares[groups][side];
    for (std::size_t group = 0; group < groups; ++group) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < side; ++i) {
        const Floats values = load(scratch + (group * side + i) * tile.column_stride + angle);
        squares[group][i] = finite ? made_finite(values) : values;
      }
      transpose(squares[group]);
    }
    for (std::size_t i = 0; i < minimum(side, tile.angles - angle); ++i) {
      T* const line = lines + (angle + i) * tile.line_stride;
      prefetch_line(lines, tile, angle + i + lines_ahead);
      for (std::size_t column = 0; column < tile.columns; column += side) {
        store_line(line + column, squares[column / side][i], tile.columns - column);
      }
    }
  }
}

}  // namespace

template <>
constinit const SortKernels Target::table<SortKernels>{{sort_tile<std::uint16_t>, unsort_tile<std::uint16_t>},
                                                       {sort_tile<float>, unsort_tile<float>},
                                                       sort_scratch_bytes};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
