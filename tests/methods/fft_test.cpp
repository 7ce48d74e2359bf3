#include <fftw3.h>

#include <complex>
#include <random>

#include "kernels/fft/fft_kernels.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/buffer.hpp"
#include "tests/methods/every_isa.hpp"

namespace sinoflow::testing {
namespace {

using Signal = std::vector<std::complex<double>>;

Signal random_signal(std::size_t length) {
  std::mt19937 random(length);
  std::uniform_real_distribution<float> value(-1, 1);
  Signal signal(length);
  for (auto& element : signal) element = {value(random), value(random)};
  return signal;
}

Signal by_fftw(Signal signal, bool inverse) {
  auto* const data = reinterpret_cast<fftw_complex*>(signal.data());
  fftw_plan plan = fftw_plan_dft_1d(static_cast<int>(signal.size()), data, data,
                                    inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return signal;
}

/// In one lane, with NaN in the others and in the work space.
Signal by_lanes(const Signal& signal, bool inverse, bool scrambled_input) {
  const std::size_t length = signal.size();
  MemoryBudget budget(1_GiB);
  const Bytes size = fft_table_bytes(length) + bytes_for<float>(fft_buffer_floats(length));
  const Buffer memory(budget, "FFT", size);
  Arena arena({memory.data(), size});
  const FftPlan plan = make_fft_plan(length, arena);
  const std::span<float> buffer = arena.take<float>(fft_buffer_floats(length));
  std::fill(buffer.begin(), buffer.end(), NAN);

  const FftKernels& fft = active_kernels<FftKernels>();
  const auto element = [&](std::size_t index, bool scrambled) {
    return &buffer[2 * fft.lanes * (scrambled ? plan.place[index] : index) + length % fft.lanes];
  };
  for (std::size_t n = 0; n < length; ++n) {
    element(n, scrambled_input)[0] = static_cast<float>(signal[n].real());
    element(n, scrambled_input)[fft.lanes] = static_cast<float>(signal[n].imag());
  }
  (scrambled_input ? fft.from_scrambled : fft.to_scrambled)(plan, buffer.data(), inverse);
  Signal result(length);
  for (std::size_t k = 0; k < length; ++k) {
    result[k] = {element(k, !scrambled_input)[0], element(k, !scrambled_input)[fft.lanes]};
  }
  return result;
}

double relative_error(const Signal& got, const Signal& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t k = 0; k < got.size(); ++k) {
    error += std::norm(got[k] - expected[k]);
    norm += std::norm(expected[k]);
  }
  return std::sqrt(error / norm);
}

TEST(LaneFft, AgreesWithFftwInBothDirectionsAndOrders) {
  std::vector<std::size_t> lengths{343, 625, 729, 1801, 2160, 4096, 8192};
  for (std::size_t length = 1; length <= 66; ++length) lengths.push_back(length);
  for (const std::size_t length : lengths) {
    const Signal signal = random_signal(length);
    for (const bool inverse : {false, true}) {
      const Signal expected = by_fftw(signal, inverse);
      on_every_isa([&] {
        EXPECT_LT(relative_error(by_lanes(signal, inverse, false), expected), 4e-7) << length;
        EXPECT_LT(relative_error(by_lanes(signal, inverse, true), expected), 4e-7) << length;
      });
    }
  }
}

TEST(LaneFft, GivesTheSameBitsAtEveryWidthWithFusedMultiplies) {
  if (supported_isas().back() != Isa::avx512) GTEST_SKIP() << "this processor has only one such width";
  for (const std::size_t length : {97, 1680, 4096}) {
    for (const bool scrambled_input : {false, true}) {
      use_isa(Isa::avx2);
      const Signal narrow = by_lanes(random_signal(length), false, scrambled_input);
      use_isa(Isa::avx512);
      EXPECT_TRUE(by_lanes(random_signal(length), false, scrambled_input) == narrow) << length;
    }
  }
}

TEST(LaneFft, FindsTheNextLengthWithSmallFactors) {
  std::size_t next = 0;
  for (std::size_t length = 1024; length > 0; --length) {
    std::size_t rest = length;
    for (const std::size_t prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) next = length;
    EXPECT_EQ(fast_fft_length(length), next);
  }
}

}  // namespace
}  // namespace sinoflow::testing
