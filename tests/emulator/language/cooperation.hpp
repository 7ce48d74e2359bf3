// Barriers, shuffles and votes. All who take part must come to the same line, as Pascal demands.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tests/emulator/language/keywords.hpp"

namespace sinoflow::emulator {

/// As a default argument, the place of the call.
struct Site {
  explicit Site(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}

  const char* file;
  int line;
};

struct Exchanged {
  /// Poison, if the source took no part.
  std::uint64_t value;
  /// The lanes that gave something other than 0.
  unsigned votes;
};

/// Waits for the whole block, and returns how many of its threads voted true.
unsigned meet_block(bool vote, Site site);
/// Waits for the lanes in `mask`, and returns what the lane `source` gave.
Exchanged meet_warp(unsigned mask, std::uint64_t value, unsigned source, Site site);
/// Ends the kernel with an error.
[[noreturn]] void trap(const char* cause, Site site);

void* dynamic_shared_memory();

inline unsigned own_lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}

/// CUDA has overloads for int and wider, to which narrower types are promoted.
template <class T>
requires std::is_arithmetic_v<T>
using Shuffled = decltype(+T{});

/// `choose` maps a place in a group of `width` lanes to that of its source. Beyond the group, a lane keeps
/// its value.
template <class T, class Choose>
T shuffle(unsigned mask, T value, int width, Site site, Choose choose) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0)
    trap("a shuffle's width is not a power of two up to 32", site);
  const int lane = static_cast<int>(own_lane());
  const int place = lane & (width - 1);
  const int source = choose(place);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = meet_warp(mask, bits, source >= 0 && source < width ? lane - place + source : lane, site).value;
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace sinoflow::emulator

#define SINOFLOW_SITE sinoflow::emulator::Site site = sinoflow::emulator::Site()

inline void __syncthreads(SINOFLOW_SITE) { meet_block(false, site); }
inline int __syncthreads_count(int vote, SINOFLOW_SITE) {
  return static_cast<int>(meet_block(vote != 0, site));
}
inline int __syncthreads_or(int vote, SINOFLOW_SITE) { return meet_block(vote != 0, site) != 0; }
inline int __syncthreads_and(int vote, SINOFLOW_SITE) { return meet_block(vote == 0, site) == 0; }

inline void __syncwarp(unsigned mask = 0xFFFFFFFF, SINOFLOW_SITE) { meet_warp(mask, 0, 0, site); }
inline unsigned __ballot_sync(unsigned mask, int vote, SINOFLOW_SITE) {
  return meet_warp(mask, vote != 0, 0, site).votes;
}
inline int __any_sync(unsigned mask, int vote, SINOFLOW_SITE) { return __ballot_sync(mask, vote, site) != 0; }
inline int __all_sync(unsigned mask, int vote, SINOFLOW_SITE) {
  return __ballot_sync(mask, vote == 0, site) == 0;
}

template <class T>
sinoflow::emulator::Shuffled<T> __shfl_sync(unsigned mask, T value, int source, int width = warpSize,
                                            SINOFLOW_SITE) {
  return shuffle(mask, +value, width, site, [=](int) { return source & (width - 1); });
}

// A card looks only at the lowest five bits of a distance.
template <class T>
sinoflow::emulator::Shuffled<T> __shfl_up_sync(unsigned mask, T value, unsigned distance,
                                               int width = warpSize, SINOFLOW_SITE) {
  return shuffle(mask, +value, width, site,
                 [=](int place) { return place - static_cast<int>(distance % 32); });
}

template <class T>
sinoflow::emulator::Shuffled<T> __shfl_down_sync(unsigned mask, T value, unsigned distance,
                                                 int width = warpSize, SINOFLOW_SITE) {
  return shuffle(mask, +value, width, site,
                 [=](int place) { return place + static_cast<int>(distance % 32); });
}

template <class T>
sinoflow::emulator::Shuffled<T> __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize,
                                                SINOFLOW_SITE) {
  // This one alone may read from an earlier group.
  const int lane = static_cast<int>(sinoflow::emulator::own_lane());
  const int source = lane ^ (bits & 31);
  return __shfl_sync(mask, value, source > (lane | (width - 1)) ? lane : source, warpSize, site);
}

[[noreturn]] inline void __trap(SINOFLOW_SITE) { trap("it called __trap", site); }

#undef SINOFLOW_SITE
