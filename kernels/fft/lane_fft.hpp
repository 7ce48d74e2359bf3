// The lane FFT, for *.simd.cpp files alone: each lane of the vectors holds a transform of its own.
//
// A lane's result depends on no other lane, and has the same bits on AVX2 and AVX-512. Transforms work in
// place and are not normalised. None reorders its data, since the copy before or after it can do so for
// nothing:
//
//     Complex* data = as_complex(buffer);                  // fft_buffer_floats(length) floats
//     for (n ...) data[n] = ...;
//     fft_to_scrambled(plan, data, FftSign::forward);
//     for (k ...) data[plan.place[k]] = data[plan.place[k]] * response[k];
//     fft_from_scrambled(plan, data, FftSign::inverse);    // `length` times the filtered signal
#pragma once

#include "kernels/fft/fft_plan.hpp"
#include "kernels/fft/prefetcher.hpp"
#include "kernels/simd/vector.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// One complex number in each lane.
struct Complex {
  Floats re;
  Floats im;
};

/// `buffer` is aligned to the vector.
inline Complex* as_complex(float* buffer) { return reinterpret_cast<Complex*>(buffer); }
inline const Complex* as_complex(const float* buffer) { return reinterpret_cast<const Complex*>(buffer); }

inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
inline Complex operator*(Complex a, float factor) { return {a.re * factor, a.im * factor}; }
inline Complex operator*(Complex a, Floats factors) { return {a.re * factors, a.im * factors}; }
inline Complex operator*(Complex a, Complex b) {
  return {multiply_add(a.re, b.re, -(a.im * b.im)), multiply_add(a.re, b.im, a.im * b.re)};
}
inline Complex operator*(Complex a, Phasor b) { return a * Complex{broadcast(b.re), broadcast(b.im)}; }
inline Complex conjugate(Complex a) { return {a.re, -a.im}; }

/// Output k is the sum of input n times exp(-2 pi i n k / length) when forward, and exp(+...) when inverse.
enum class FftSign { forward, inverse };

/// Input n lies at `data[n]`, and output k at `data[plan.place[k]]`.
/// `data` holds `plan.capacity` elements. Those from `plan.length` on are work space, and may hold anything.
/// The transform itself leaves the way to memory idle, and brings `upcoming` into the cache meanwhile.
void fft_to_scrambled(const FftPlan& plan, Complex* data, FftSign sign, const Upcoming& upcoming = {});

/// Input n lies at `data[plan.place[n]]`, and output k at `data[k]`. It is as fast as the other.
void fft_from_scrambled(const FftPlan& plan, Complex* data, FftSign sign, const Upcoming& upcoming = {});

/// Changes the `count` elements of a scrambled spectrum that lie from `data[first]` on.
struct Response {
  void (*apply)(const void* state, Complex* data, std::size_t first, std::size_t count);
  const void* state;
};

void fft_filter(const FftPlan& plan, Complex* data, Response response, const Upcoming& upcoming);

/// Transforms forward, replaces each element by `respond(element, place)`, and transforms back. Each piece of
/// the spectrum goes through all three while it is in the first-level cache.
template <class Respond>
void fft_filter(const FftPlan& plan, Complex* data, const Respond& respond, const Upcoming& upcoming = {}) {
  const auto apply = [](const void* state, Complex* elements, std::size_t first, std::size_t count) {
    const Respond own = *static_cast<const Respond*>(state);  // A copy stays in registers.
    for (std::size_t place = first; place < first + count; ++place)
      elements[place] = own(elements[place], place);
  };
  fft_filter(plan, data, Response{apply, &respond}, upcoming);
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
