#include "kernels/fft/fft_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <numbers>
#include <numeric>

#include "kernels/fft/fft_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/arena.hpp"

namespace sinoflow::inline kernels {
namespace {

using Precise = std::complex<double>;

/// exp(-2 pi i numerator / denominator).
Precise turn(std::size_t numerator, std::size_t denominator) {
  const double fraction = static_cast<double>(numerator % denominator) / static_cast<double>(denominator);
  return std::polar(1.0, -2 * std::numbers::pi * fraction);
}

Phasor rounded(Precise value) { return {static_cast<float>(value.real()), static_cast<float>(value.imag())}; }

/// The largest radix first, to reach the cache soon. Two passes of 4 are faster than one of 8 and one of 2.
std::uint32_t first_radix(std::size_t length) {
  if (std::countr_zero(length) >= 3 && std::countr_zero(length) != 4) return 8;
  for (const std::uint32_t radix : {7, 5, 4, 3}) {
    if (length % radix == 0) return radix;
  }
  return 2;
}

/// A stage takes `(radix - 1) * stride` twiddles, which add up to fewer than `capacity`.
void add_stages(FftPlan& plan, std::span<Phasor> twiddles) {
  Phasor* next = twiddles.data();
  for (std::size_t block = plan.capacity; block > 1;) {
    const std::uint32_t radix = first_radix(block);
    const auto stride = static_cast<std::uint32_t>(block / radix);
    plan.stages[plan.stage_count++] = {radix, stride, next};
    for (std::size_t i = 0; i < stride; ++i) {
      for (std::size_t k = 1; k < radix; ++k) *next++ = rounded(turn(i * k, block));
    }
    block = stride;
  }
}

std::span<const FftStage> stages_of(const FftPlan& plan) { return {plan.stages, plan.stage_count}; }

std::uint32_t digits_reversed(const FftPlan& plan, std::uint32_t index) {
  std::uint32_t place = 0;
  for (const FftStage& stage : stages_of(plan)) {
    place += index % stage.radix * stage.stride;
    index /= stage.radix;
  }
  return place;
}

/// One pass of the forward transform on a single signal, with the butterflies in double precision.
void scalar_pass(const FftStage& stage, std::span<Phasor> data) {
  const std::size_t block = std::size_t{stage.radix} * stage.stride;
  std::array<Precise, 8> roots;
  for (std::size_t k = 0; k < stage.radix; ++k) roots[k] = turn(k, stage.radix);
  for (std::size_t i = 0; i < stage.stride; ++i) {
    const Precise step = turn(i, block);
    for (std::size_t first = i; first < data.size(); first += block) {
      std::array<Precise, 8> sums{};
      for (std::size_t n = 0; n < stage.radix; ++n) {
        const Phasor x = data[first + n * stage.stride];
        for (std::size_t k = 0; k < stage.radix; ++k)
          sums[k] += Precise(x.re, x.im) * roots[n * k % stage.radix];
      }
      Precise twiddle = 1;
      for (std::size_t k = 0; k < stage.radix; ++k, twiddle *= step) {
        data[first + k * stage.stride] = rounded(sums[k] * twiddle);
      }
    }
  }
}

void add_chirp(FftPlan& plan, std::span<Phasor> chirp, std::span<Phasor> spectrum) {
  std::ranges::fill(spectrum, Phasor{});
  for (std::size_t n = 0; n < plan.length; ++n) {
    const Precise value = turn(n * n, 2 * plan.length);
    chirp[n] = rounded(value);
    spectrum[n] = rounded(std::conj(value) / static_cast<double>(plan.capacity));
    spectrum[(plan.capacity - n) % plan.capacity] = spectrum[n];
  }
  for (const FftStage& stage : stages_of(plan)) scalar_pass(stage, spectrum);
  plan.chirp = chirp.data();
  plan.chirp_spectrum = spectrum.data();
}

}  // namespace

std::size_t fast_fft_length(std::size_t at_least) {
  std::size_t best = std::bit_ceil(at_least);
  for (std::size_t sevens = 1; sevens < best; sevens *= 7) {
    for (std::size_t fives = sevens; fives < best; fives *= 5) {
      for (std::size_t odd = fives; odd < best; odd *= 3) {
        best = std::min(best, odd * std::bit_ceil(divide_up(at_least, odd)));
      }
    }
  }
  return best;
}

std::size_t fft_capacity(std::size_t length) {
  if (length == 0 || length > longest_fft) throw std::logic_error("no FFT has that length");
  if (fast_fft_length(length) == length) return length;
  // Passes of radix 8 are the fastest, and worth a little more padding.
  const std::size_t unit = length < 256 ? 1 : 64;
  return unit * fast_fft_length(divide_up(2 * length - 1, unit));
}

std::size_t fft_lanes() { return active_kernels<FftKernels>().lanes; }

std::size_t fft_buffer_floats(std::size_t length) { return 2 * fft_lanes() * fft_capacity(length); }

Bytes fft_table_bytes(std::size_t length) {
  const std::size_t capacity = fft_capacity(length);
  const Bytes chirps = capacity == length ? 0 : bytes_for<Phasor>(length) + bytes_for<Phasor>(capacity);
  return bytes_for<Phasor>(capacity) + bytes_for<std::uint32_t>(length) + chirps;
}

FftPlan make_fft_plan(std::size_t length, Arena& tables) {
  FftPlan plan{.length = length, .capacity = fft_capacity(length)};
  add_stages(plan, tables.take<Phasor>(plan.capacity));
  const std::span<std::uint32_t> place = tables.take<std::uint32_t>(length);
  plan.place = place.data();
  if (plan.capacity == length) {
    for (std::uint32_t k = 0; k < length; ++k) place[k] = digits_reversed(plan, k);
  } else {
    std::iota(place.begin(), place.end(), 0);
    const std::span<Phasor> chirp = tables.take<Phasor>(length);
    add_chirp(plan, chirp, tables.take<Phasor>(plan.capacity));
  }
  return plan;
}

}  // namespace sinoflow::inline kernels
