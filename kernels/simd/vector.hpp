// The machine's vectors, for *.simd.cpp files alone. All inline code of such files stays in the namespace of
// its instruction set, or the linker could give every processor the AVX-512 copy.
#pragma once

#ifdef __x86_64__
// g++ 12 warns of the deliberately undefined vectors in its own header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/simd/dispatch.hpp"
#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

#if defined(__AVX512F__)
inline constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr std::size_t vector_bytes = 32;
#else
inline constexpr std::size_t vector_bytes = 16;
#endif

template <class T>
inline constexpr std::size_t lanes = vector_bytes / sizeof(T);
inline constexpr std::size_t float_lanes = lanes<float>;

// g++ drops a dependent vector_size from an alias template, but keeps it in a member.
template <class T, std::size_t count>
struct VectorType {
  using type __attribute__((vector_size(count * sizeof(T)))) = T;
  using unaligned __attribute__((vector_size(count * sizeof(T)), aligned(alignof(T)), may_alias)) = T;
  static_assert(sizeof(type) == count * sizeof(T));
};

template <class T, std::size_t count = lanes<T>>
using Vector = typename VectorType<T, count>::type;

using Floats = Vector<float>;
using Ints = Vector<std::int32_t>;

template <class T, std::size_t count = lanes<T>>
inline Vector<T, count> load(const T* from) {
  return *reinterpret_cast<const typename VectorType<T, count>::unaligned*>(from);
}

template <class T, class V>
inline void store(T* to, V values) {
  *reinterpret_cast<typename VectorType<T, sizeof(V) / sizeof(T)>::unaligned*>(to) = values;
}

/// The first `count` lanes, and zeros. Memory past them is not touched.
template <class T>
inline Vector<T> load_first(const T* from, std::size_t count) {
#ifdef __AVX512F__
  return reinterpret_cast<Vector<T>>(_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, count * sizeof(T)), from));
#else
  Vector<T> values{};
  __builtin_memcpy(&values, from, count * sizeof(T));
  return values;
#endif
}

template <class T>
inline void store_first(T* to, Vector<T> values, std::size_t count) {
#ifdef __AVX512F__
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ULL, count * sizeof(T)), reinterpret_cast<__m512i>(values));
#else
  __builtin_memcpy(to, &values, count * sizeof(T));
#endif
}

/// Stores past the cache, at an address aligned to the vector. End the task with `end_streaming`.
inline void stream(float* to, Floats values) {
#if defined(__AVX512F__)
  _mm512_stream_ps(to, values);
#elif defined(__AVX2__)
  _mm256_stream_ps(to, values);
#elif defined(__x86_64__)
  _mm_stream_ps(to, values);
#else
  store(to, values);
#endif
}

inline void end_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

template <class T>
inline Vector<T> broadcast(T value) {
  return value - Vector<T>{};  // Unlike adding zero, this keeps the sign of -0 and so costs nothing.
}

/// a * b + c, with one rounding on AVX2 and AVX-512, and with two in the portable build.
inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__FMA__)
  return _mm256_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

inline Floats square_root(Floats values) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xFFFF, values);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(values);
#elif defined(__x86_64__)
  return _mm_sqrt_ps(values);
#else
  return Floats{__builtin_sqrtf(values[0]), __builtin_sqrtf(values[1]), __builtin_sqrtf(values[2]),
                __builtin_sqrtf(values[3])};
#endif
}

/// An estimate and one step of Newton's method, which on some processors is many times faster than dividing.
inline Floats inverse_square_root(Floats values) {
#ifdef __AVX2__
  const auto finite =
      reinterpret_cast<Floats>(minimum(reinterpret_cast<Ints>(values), broadcast(0x7E000000)));
#ifdef __AVX512F__
  const Floats rough = _mm512_maskz_rsqrt14_ps(0xFFFF, finite);
#else
  const Floats rough = _mm256_rsqrt_ps(finite);
#endif
  return rough * multiply_add(finite * rough, -0.5F * rough, broadcast(1.5F));
#else
  return 1 / square_root(values);
#endif
}

inline Floats magnitude(Floats values) {
  return reinterpret_cast<Floats>(reinterpret_cast<Ints>(values) & 0x7FFFFFFF);
}

/// 0, 1, 2 ...
inline Ints lane_numbers() {
  Ints numbers{};
  for (std::size_t lane = 0; lane < float_lanes; ++lane) numbers[lane] = static_cast<std::int32_t>(lane);
  return numbers;
}

inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

/// Rounds towards zero.
inline Ints to_ints(Floats values) { return __builtin_convertvector(values, Ints); }

/// Whether any lane is not zero.
template <class V>
inline bool any(V mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(reinterpret_cast<__m512i>(mask), reinterpret_cast<__m512i>(mask)) != 0;
#elif defined(__AVX2__)
  return _mm256_testz_si256(reinterpret_cast<__m256i>(mask), reinterpret_cast<__m256i>(mask)) == 0;
#else
  const auto words = reinterpret_cast<Vector<std::uint64_t>>(mask);
  return (words[0] | words[1]) != 0;
#endif
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
