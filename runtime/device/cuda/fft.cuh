#pragma once

#include <compare>

#include "runtime/core/arena.hpp"
#include "runtime/device/cuda/calls.cuh"

namespace sinoflow::inline runtime::inline cuda {

/// Some transforms of one size, which follow each other without gaps. The spectrum of a real line has
/// `length / 2 + 1` bins.
///
/// cuFFT picks its algorithm by all of these numbers. For one answer, none may depend on the batch.
struct FftShape {
  enum class Kind : std::uint8_t { real_to_complex, complex_to_real, complex_to_complex };

  Kind kind = Kind::complex_to_complex;
  std::size_t length = 1;
  /// Above 1, a transform is of this many lines, in two dimensions.
  std::size_t height = 1;
  std::size_t count = 1;

  auto operator<=>(const FftShape&) const = default;
};

/// A plan of cuFFT's. Nothing is normalised, and all addresses are aligned to 8 bytes.
class Fft {
 public:
  /// What one transform takes from the arena that it is given.
  static Bytes scratch_bytes(const FftShape& shape);

  explicit Fft(const FftShape& shape);
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;
  ~Fft();

  // The real transforms do not work in place, and may overwrite their input.
  void forward(float* input, float2* output, Arena scratch, Stream& stream) const;
  void inverse(float2* input, float* output, Arena scratch, Stream& stream) const;
  // The complex ones may work in place.
  void forward(float2* input, float2* output, Arena scratch, Stream& stream) const;
  void inverse(float2* input, float2* output, Arena scratch, Stream& stream) const;

 private:
  Fft();
  void prepare(Arena scratch, Stream& stream) const;

  int plan_ = 0;
  Bytes work_bytes_ = 0;
};

}  // namespace sinoflow::inline runtime::inline cuda
