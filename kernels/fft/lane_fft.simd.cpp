#include "kernels/fft/lane_fft.hpp"

#include "kernels/fft/butterflies.hpp"
#include "kernels/fft/fft_kernels.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {
namespace {

/// An inverse transform is a forward one with the real and imaginary parts swapped, so both share all code.
struct Elements {
  Floats* re;
  Floats* im;

  Complex get(std::size_t index) const { return {re[2 * index], im[2 * index]}; }
  void set(std::size_t index, Complex value) const {
    re[2 * index] = value.re;
    im[2 * index] = value.im;
  }
  Elements from(std::size_t index) const { return {re + 2 * index, im + 2 * index}; }
  Elements swapped() const { return {im, re}; }
};

Elements elements_of(Complex* data, FftSign sign) {
  const Elements elements{&data->re, &data->im};
  return sign == FftSign::forward ? elements : elements.swapped();
}

/// Decimation in frequency scrambles, and has its twiddles after the butterflies. That in time is its mirror.
enum class Twiddles { none, after, before };

template <std::size_t radix, Twiddles when>
[[gnu::always_inline]] inline void transform_group(Elements data, std::size_t stride,
                                                   const Phasor* twiddles) {
  Complex x[radix];
  x[0] = data.get(0);
#pragma GCC unroll 8
  for (std::size_t i = 1; i < radix; ++i) {
    x[i] = when == Twiddles::before ? data.get(i * stride) * twiddles[i - 1] : data.get(i * stride);
  }
  butterfly(x);
  data.set(0, x[0]);
#pragma GCC unroll 8
  for (std::size_t i = 1; i < radix; ++i) {
    data.set(i * stride, when == Twiddles::after ? x[i] * twiddles[i - 1] : x[i]);
  }
}

template <std::size_t radix>
[[gnu::noinline]] void pass_of_neighbours(Elements data, std::size_t count, Prefetcher& prefetcher) {
  for (std::size_t first = 0; first < count; first += radix) {
    prefetcher.advance();
    transform_group<radix, Twiddles::none>(data.from(first), 1, nullptr);
  }
}

template <std::size_t radix, Twiddles when>
void pass_of_radix(const FftStage& stage, Elements data, std::size_t count, Prefetcher& prefetcher) {
  const std::size_t stride = stage.stride;
  if (stride == 1) return pass_of_neighbours<radix>(data, count, prefetcher);
  const Phasor* const twiddles = stage.twiddles;
  for (std::size_t block = 0; block < count; block += radix * stride) {
    for (std::size_t i = 0; i < stride; ++i) {
      prefetcher.advance();
      transform_group<radix, when>(data.from(block + i), stride, twiddles + (radix - 1) * i);
    }
  }
}

template <Twiddles when>
[[gnu::noinline]] void pass(const FftStage& stage, Elements data, std::size_t count, Prefetcher& prefetcher) {
  switch (stage.radix) {
    case 2: return pass_of_radix<2, when>(stage, data, count, prefetcher);
    case 3: return pass_of_radix<3, when>(stage, data, count, prefetcher);
    case 4: return pass_of_radix<4, when>(stage, data, count, prefetcher);
    case 5: return pass_of_radix<5, when>(stage, data, count, prefetcher);
    case 7: return pass_of_radix<7, when>(stage, data, count, prefetcher);
    default: return pass_of_radix<8, when>(stage, data, count, prefetcher);
  }
}

/// Longer blocks are finished depth first, so that each leaves the cache only once.
constexpr std::size_t cached_elements = 32_KiB / sizeof(Complex);

void scramble(const FftStage* stage, const FftStage* end, Elements data, std::size_t count,
              Prefetcher& prefetcher) {
  if (count <= cached_elements) {
    for (; stage != end; ++stage) pass<Twiddles::after>(*stage, data, count, prefetcher);
    return;
  }
  pass<Twiddles::after>(*stage, data, count, prefetcher);
  for (std::size_t first = 0; first < count; first += stage->stride) {
    scramble(stage + 1, end, data.from(first), stage->stride, prefetcher);
  }
}

void unscramble(const FftStage* stage, const FftStage* end, Elements data, std::size_t count,
                Prefetcher& prefetcher) {
  if (count <= cached_elements) {
    while (end != stage) pass<Twiddles::before>(*--end, data, count, prefetcher);
    return;
  }
  for (std::size_t first = 0; first < count; first += stage->stride) {
    unscramble(stage + 1, end, data.from(first), stage->stride, prefetcher);
  }
  pass<Twiddles::before>(*stage, data, count, prefetcher);
}

void filter(const FftStage* stage, const FftStage* end, Complex* data, std::size_t first, std::size_t count,
            Response response, Prefetcher& prefetcher) {
  const Elements block = elements_of(data + first, FftSign::forward);
  if (count <= cached_elements) {
    scramble(stage, end, block, count, prefetcher);
    response.apply(response.state, data, first, count);
    unscramble(stage, end, block.swapped(), count, prefetcher);
    return;
  }
  pass<Twiddles::after>(*stage, block, count, prefetcher);
  for (std::size_t part = first; part < first + count; part += stage->stride) {
    filter(stage + 1, end, data, part, stage->stride, response, prefetcher);
  }
  pass<Twiddles::before>(*stage, block.swapped(), count, prefetcher);
}

std::size_t butterflies_of(const FftPlan& plan) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < plan.stage_count; ++i) count += plan.capacity / plan.stages[i].radix;
  return plan.chirp == nullptr ? count : 2 * count;
}

void multiply(Elements data, const Phasor* factors, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) data.set(i, data.get(i) * factors[i]);
}

/// Bluestein: n k = (n^2 + k^2 - (k - n)^2) / 2 makes a transform a convolution, which may be padded.
void convolve_with_chirp(const FftPlan& plan, Elements data, Prefetcher& prefetcher) {
  const FftStage* const end = plan.stages + plan.stage_count;
  multiply(data, plan.chirp, plan.length);
  for (std::size_t i = plan.length; i < plan.capacity; ++i) data.set(i, Complex{});
  scramble(plan.stages, end, data, plan.capacity, prefetcher);
  multiply(data, plan.chirp_spectrum, plan.capacity);
  unscramble(plan.stages, end, data.swapped(), plan.capacity, prefetcher);
  multiply(data, plan.chirp, plan.length);
}

template <void (*transform)(const FftPlan&, Complex*, FftSign, const Upcoming&)>
void on_floats(const FftPlan& plan, float* buffer, bool inverse) {
  transform(plan, as_complex(buffer), inverse ? FftSign::inverse : FftSign::forward, {});
}

}  // namespace

void fft_to_scrambled(const FftPlan& plan, Complex* data, FftSign sign, const Upcoming& upcoming) {
  Prefetcher prefetcher(upcoming, butterflies_of(plan));
  if (plan.chirp != nullptr) return convolve_with_chirp(plan, elements_of(data, sign), prefetcher);
  scramble(plan.stages, plan.stages + plan.stage_count, elements_of(data, sign), plan.length, prefetcher);
}

void fft_from_scrambled(const FftPlan& plan, Complex* data, FftSign sign, const Upcoming& upcoming) {
  Prefetcher prefetcher(upcoming, butterflies_of(plan));
  if (plan.chirp != nullptr) return convolve_with_chirp(plan, elements_of(data, sign), prefetcher);
  unscramble(plan.stages, plan.stages + plan.stage_count, elements_of(data, sign), plan.length, prefetcher);
}

void fft_filter(const FftPlan& plan, Complex* data, Response response, const Upcoming& upcoming) {
  Prefetcher prefetcher(upcoming, 2 * butterflies_of(plan));
  if (plan.chirp == nullptr) {
    return filter(plan.stages, plan.stages + plan.stage_count, data, 0, plan.length, response, prefetcher);
  }
  convolve_with_chirp(plan, elements_of(data, FftSign::forward), prefetcher);
  response.apply(response.state, data, 0, plan.length);
  convolve_with_chirp(plan, elements_of(data, FftSign::inverse), prefetcher);
}

template <>
constinit const FftKernels Target::table<FftKernels>{lanes<float>, on_floats<fft_to_scrambled>,
                                                     on_floats<fft_from_scrambled>};

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
