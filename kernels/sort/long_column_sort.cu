// Thrust sorts many columns in one go, since a key holds the column, then the value, then the origin.
#include <thrust/sort.h>

#include <algorithm>
#include <bit>

#include "kernels/sort/column_sort.cuh"
#include "runtime/device/cuda/thrust.cuh"

namespace sinoflow::inline kernels {
namespace {

using Key = std::uint64_t;

constexpr unsigned threads = 256;

/// Enough to fill a card, and few enough for the column and the origin to share 32 bits.
std::size_t columns_at_once(std::size_t length, std::size_t count) {
  constexpr std::size_t enough_keys = std::size_t{1} << 20U;
  return std::clamp<std::size_t>(enough_keys / length, 1, count);
}

/// Thrust cannot be asked. From the P100 on it takes CUB's "onesweep" radix sort, which needs a second array
/// of keys, 1 KiB of counters for each tile of some thousands of keys, and 16 KiB of histograms for each 2^28
/// keys. This allows for tiles as small as 512.
Bytes temporaries_bytes(std::size_t keys) {
  return bytes_for<Key>(keys) + bytes_for<char>(2 * keys) + 64_KiB;
}

__global__ void pack_keys(const Columns columns, const Ties ties, const unsigned origin_bits, Key* keys) {
  const std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (index >= columns.length * columns.count) return;
  const Key column = index / columns.length;
  const Key origin = ties == Ties::by_place ? index % columns.length : columns.origins[index];
  keys[index] = (column << 32U | to_sort_key(columns.values[index])) << origin_bits | origin;
}

__global__ void unpack_keys(const Key* keys, const unsigned origin_bits, const Columns columns) {
  const std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (index >= columns.length * columns.count) return;
  const Key key = keys[index];
  columns.values[index] = from_sort_key(static_cast<std::uint32_t>(key >> origin_bits));
  columns.origins[index] = static_cast<std::uint32_t>(key & ((Key{1} << origin_bits) - 1));
}

}  // namespace

Bytes long_sort_scratch_bytes(std::size_t length, std::size_t count) {
  const std::size_t keys = length * columns_at_once(length, count);
  return bytes_for<Key>(keys) + temporaries_bytes(keys);
}

void sort_long_columns(const Columns& columns, Ties ties, Arena scratch, Stream& stream) {
  const std::size_t length = columns.length;
  const std::size_t step = columns_at_once(length, columns.count);
  const auto origin_bits = static_cast<unsigned>(std::bit_width(length - 1));
  Key* const keys = scratch.take<Key>(length * step).data();
  for (std::size_t first = 0; first < columns.count; first += step) {
    const Columns part{columns.values + first * length, columns.origins + first * length, length,
                       std::min(step, columns.count - first)};
    const std::size_t count = length * part.count;
    const Launch each_key{blocks_for(count, threads), threads};
    launch(pack_keys, each_key, stream, part, ties, origin_bits, keys);
    with_thrust(stream, scratch,
                [keys, count](const auto& policy) { thrust::sort(policy, keys, keys + count); });
    launch(unpack_keys, each_key, stream, keys, origin_bits, part);
  }
}

}  // namespace sinoflow::inline kernels
