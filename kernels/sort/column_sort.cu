// A block sorts a column. Each thread sorts a run in its registers, and then runs are merged in pairs through
// shared memory, each thread finding its own share of the result by bisection: see Green, McColl and Bader,
// "GPU merge path", ICS 2012. Unlike a bitonic sort, it does not pad the column to a power of two.
#include "kernels/median/network.cuh"
#include "kernels/median/side_three.hpp"
#include "kernels/sort/column_sort.cuh"

namespace sinoflow::inline kernels {
namespace {

/// The value and then the origin, which makes the sort stable.
using Key = unsigned long long;
constexpr Key past_the_end = ~Key{0};

/// Odd, so that the runs of neighbouring threads start in different banks. With 19, a block holds 6001
/// angles.
constexpr unsigned run_length = 19;
constexpr unsigned most_threads = most_shared_bytes / (run_length * sizeof(Key)) / warp_size * warp_size;
constexpr std::size_t longest_in_a_block = most_threads * run_length;
using SortRun = InRegisters<sorting_network<run_length>>;

__device__ __forceinline__ Key key_of(float value, std::uint32_t origin) {
  return Key{to_sort_key(value)} << 32U | origin;
}

/// Fills `run` with what belongs at `place` onwards once `keys[first, middle)` and `[middle, end)` are
/// merged.
__device__ __forceinline__ void merge_share(const Key* keys, unsigned first, unsigned middle, unsigned end,
                                            unsigned place, Key* run) {
  // However the keys before `place` are split between the two sides, their ends add up to this.
  const unsigned ends = place + middle;
  unsigned left = ends > first + end ? ends - end : first;
  for (unsigned limit = minimum(place, middle); left < limit;) {
    const unsigned probe = (left + limit) / 2;
    if (keys[probe] <= keys[ends - 1 - probe]) {
      left = probe + 1;
    } else {
      limit = probe;
    }
  }
  unsigned right = ends - left;

  Key left_key = left < middle ? keys[left] : past_the_end;
  Key right_key = right < end ? keys[right] : past_the_end;
#pragma unroll
  for (unsigned index = 0; index < run_length; ++index) {
    const bool from_left = left_key <= right_key;
    run[index] = from_left ? left_key : right_key;
    left += from_left ? 1 : 0;
    right += from_left ? 0 : 1;
    const unsigned next = from_left ? left : right;
    const Key next_key = next < (from_left ? middle : end) ? keys[next] : past_the_end;
    left_key = from_left ? next_key : left_key;
    right_key = from_left ? right_key : next_key;
  }
}

/// For the whole block.
__device__ bool is_in_order(const float* values, const std::uint32_t* origins, unsigned length) {
  bool ordered = true;
  for (unsigned rank = threadIdx.x; rank + 1 < length; rank += blockDim.x) {
    ordered &= key_of(values[rank], origins[rank]) < key_of(values[rank + 1], origins[rank + 1]);
  }
  return __syncthreads_and(ordered) != 0;
}

__global__ void __launch_bounds__(most_threads, 2)
    sort_in_block(const Columns columns, const Ties ties, const bool* changed) {
  const auto length = static_cast<unsigned>(columns.length);
  float* const values = columns.values + blockIdx.x * columns.length;
  std::uint32_t* const origins = columns.origins + blockIdx.x * columns.length;
  if (changed != nullptr && !changed[blockIdx.x]) return;
  if (ties == Ties::by_origin && is_in_order(values, origins, length)) return;

  const unsigned runs = (length + run_length - 1) / run_length;
  const bool has_run = threadIdx.x < runs;
  Key run[run_length];
  if (has_run) {
    // Any keys will do for a run, so neighbouring threads load neighbouring ones.
#pragma unroll
    for (unsigned index = 0; index < run_length; ++index) {
      const unsigned place = index * runs + threadIdx.x;
      run[index] = place < length ? key_of(values[place], ties == Ties::by_place ? place : origins[place])
                                  : past_the_end;
    }
    SortRun::run(run, run);
  }

  Key* const keys = dynamic_shared<Key>();
  for (unsigned merged = 1;; merged *= 2) {
    if (has_run) {
#pragma unroll
      for (unsigned index = 0; index < run_length; ++index)
        keys[threadIdx.x * run_length + index] = run[index];
    }
    __syncthreads();
    if (merged >= runs) break;
    if (has_run) {
      const unsigned first = threadIdx.x & ~(2 * merged - 1);
      merge_share(keys, first * run_length, minimum(first + merged, runs) * run_length,
                  minimum(first + 2 * merged, runs) * run_length, threadIdx.x * run_length, run);
    }
    __syncthreads();
  }

  for (unsigned rank = threadIdx.x; rank < length; rank += blockDim.x) {
    const Key key = keys[rank];
    values[rank] = from_sort_key(static_cast<std::uint32_t>(key >> 32U));
    origins[rank] = static_cast<std::uint32_t>(key);
  }
}

}  // namespace

Bytes sort_scratch_bytes(std::size_t length, std::size_t count) {
  return length > longest_in_a_block ? long_sort_scratch_bytes(length, count) : 0;
}

void sort_columns(const Columns& columns, Ties ties, Arena scratch, Stream& stream, const bool* changed) {
  if (columns.length > longest_in_a_block) return sort_long_columns(columns, ties, scratch, stream);
  const unsigned runs = blocks_for(columns.length, run_length);
  launch(sort_in_block,
         {blocks_for(columns.count, 1), blocks_for(runs, warp_size) * warp_size,
          sizeof(Key) * runs * run_length},
         stream, columns, ties, changed);
}

}  // namespace sinoflow::inline kernels
