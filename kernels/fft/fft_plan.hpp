// The tables of the lane FFT. The transforms themselves are in lane_fft.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/core/arena.hpp"
#include "runtime/core/bytes.hpp"

namespace sinoflow::inline kernels {

/// A complex number that all lanes share.
struct Phasor {
  float re;
  float im;
};

/// One pass of butterflies, over blocks of `radix * stride` elements.
struct FftStage {
  std::uint32_t radix;
  std::uint32_t stride;
  /// `radix - 1` for each butterfly of a block.
  const Phasor* twiddles;
};

/// For transforms of one length, in both directions, on any instruction set. It borrows its tables, and any
/// number of threads may use it at once.
struct FftPlan {
  std::size_t length = 0;
  /// Elements that a buffer must hold: `length`, or 2 to 2.3 times that if it has a prime factor above 7.
  std::size_t capacity = 0;
  /// In scrambled order, the value of index k lies at `place[k]`, which is below `length`.
  const std::uint32_t* place = nullptr;

  // The rest is for the kernels. The stages make a transform of `capacity`.
  std::size_t stage_count = 0;
  FftStage stages[20] = {};
  /// Null unless the transform is made as a convolution, by Bluestein's method.
  const Phasor* chirp = nullptr;
  const Phasor* chirp_spectrum = nullptr;
};

/// Where a bin and its negative lie in scrambled order.
struct BinPlaces {
  std::uint32_t bin;
  std::uint32_t positive;
  std::uint32_t negative;
};

constexpr BinPlaces places_of(const FftPlan& plan, std::size_t bin) {
  return {static_cast<std::uint32_t>(bin), plan.place[bin], plan.place[bin == 0 ? 0 : plan.length - bin]};
}

/// The functions below take lengths from 1 to this. Methods refuse longer ones while they plan.
inline constexpr std::size_t longest_fft = std::size_t{1} << 26U;

/// The least length from `at_least` on that has no prime factor above 7. Others are about 5 times slower.
std::size_t fast_fft_length(std::size_t at_least);

/// `FftPlan::capacity`, before there is a plan.
std::size_t fft_capacity(std::size_t length);

/// Floats in a vector of the active instruction set: the number of transforms that one call makes.
std::size_t fft_lanes();

/// Floats in the buffer of one call, on the active instruction set. Take them from an Arena, which aligns
/// them.
std::size_t fft_buffer_floats(std::size_t length);

/// What `make_fft_plan` takes from its arena: about 12 bytes an element, or 50 by Bluestein's method.
Bytes fft_table_bytes(std::size_t length);

FftPlan make_fft_plan(std::size_t length, Arena& tables);

/// The frequency of a bin, in cycles in `length`.
constexpr double signed_frequency(std::size_t bin, std::size_t length) {
  return static_cast<double>(bin) - static_cast<double>(bin < (length + 1) / 2 ? 0 : length);
}

}  // namespace sinoflow::inline kernels
