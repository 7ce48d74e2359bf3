// The maths, bit and atomic functions of device code, as far as Pascal has them.
#pragma once

#include <math.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

namespace sinoflow::emulator {

/// As a card converts: to the nearest end of the range, and NaN to 0.
template <class Integer>
Integer saturated(float whole) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(whole)) return 0;
  if (whole <= static_cast<float>(Limits::min())) return Limits::min();
  return whole >= static_cast<float>(Limits::max()) ? Limits::max() : static_cast<Integer>(whole);
}

inline float inverse_root(float x) { return 1 / std::sqrt(x); }

inline float sine_of_half_turns(double x) {
  const double reduced = std::remainder(x, 2.0);
  return std::abs(reduced) == 1 ? 0 : static_cast<float>(std::sin(std::numbers::pi * reduced));
}
inline float cosine_of_half_turns(double x) { return sine_of_half_turns(std::remainder(x, 2.0) + 0.5); }

/// Floats are left out on purpose: their sum would depend on the order of the threads.
template <class T>
concept AtomicInteger =
    std::same_as<T, int> || std::same_as<T, unsigned> || std::same_as<T, unsigned long long>;

/// Applies `choose` to each 16-bit half.
template <class Choose>
unsigned by_halves(unsigned a, unsigned b, Choose choose) {
  return choose(a >> 16, b >> 16) << 16 | choose(a & 0xFFFF, b & 0xFFFF);
}

}  // namespace sinoflow::emulator

// Some versions of the C library declare these names themselves.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define rsqrtf ::sinoflow::emulator::inverse_root
#define sinpif ::sinoflow::emulator::sine_of_half_turns
#define cospif ::sinoflow::emulator::cosine_of_half_turns

inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}

template <class A, class B>
requires std::is_arithmetic_v<A> && std::is_arithmetic_v<B>
auto min(A a, B b) {
  using T = decltype(a + b);
  if constexpr (std::floating_point<T>)
    return std::fmin(T(a), T(b));
  else
    return T(std::min<T>(a, b));
}

template <class A, class B>
requires std::is_arithmetic_v<A> && std::is_arithmetic_v<B>
auto max(A a, B b) {
  using T = decltype(a + b);
  if constexpr (std::floating_point<T>)
    return std::fmax(T(a), T(b));
  else
    return T(std::max<T>(a, b));
}

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __saturatef(float x) { return x > 0 ? std::min(x, 1.0F) : 0; }

inline int __float2int_rn(float x) { return sinoflow::emulator::saturated<int>(rintf(x)); }
inline int __float2int_rd(float x) { return sinoflow::emulator::saturated<int>(floorf(x)); }
inline int __float2int_ru(float x) { return sinoflow::emulator::saturated<int>(ceilf(x)); }
inline int __float2int_rz(float x) { return sinoflow::emulator::saturated<int>(x); }
inline unsigned __float2uint_rn(float x) { return sinoflow::emulator::saturated<unsigned>(rintf(x)); }
inline unsigned __float2uint_rd(float x) { return sinoflow::emulator::saturated<unsigned>(floorf(x)); }
inline unsigned __float2uint_rz(float x) { return sinoflow::emulator::saturated<unsigned>(x); }
inline float __int2float_rn(int x) { return static_cast<float>(x); }
inline float __uint2float_rn(unsigned x) { return static_cast<float>(x); }

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }

inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) << (shift & 31) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) >> (shift & 31);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int place = 0; place < 4; ++place)
    result |= (bytes >> 8 * (selector >> 4 * place & 7) & 0xFF) << 8 * place;
  return result;
}

inline unsigned __vminu2(unsigned a, unsigned b) {
  return sinoflow::emulator::by_halves(a, b, min<unsigned, unsigned>);
}
inline unsigned __vmaxu2(unsigned a, unsigned b) {
  return sinoflow::emulator::by_halves(a, b, max<unsigned, unsigned>);
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

// Threads take turns only at barriers and shuffles, so every plain access is atomic and in order.
inline void __threadfence() {}
inline void __threadfence_block() {}

#define SINOFLOW_ATOMIC(name, result)                 \
  template <sinoflow::emulator::AtomicInteger T>      \
  T name(T* address, std::type_identity_t<T> value) { \
    const T old = *address;                           \
    *address = static_cast<T>(result);                \
    return old;                                       \
  }

SINOFLOW_ATOMIC(atomicAdd, std::make_unsigned_t<T>(old) + value)
SINOFLOW_ATOMIC(atomicSub, std::make_unsigned_t<T>(old) - value)
SINOFLOW_ATOMIC(atomicMin, std::min(old, value))
SINOFLOW_ATOMIC(atomicMax, std::max(old, value))
SINOFLOW_ATOMIC(atomicAnd, (old & value))
SINOFLOW_ATOMIC(atomicOr, old | value)
SINOFLOW_ATOMIC(atomicXor, old ^ value)
SINOFLOW_ATOMIC(atomicExch, value)
#undef SINOFLOW_ATOMIC

template <sinoflow::emulator::AtomicInteger T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}
