// cuFFT and Thrust.
#include <thrust/sort.h>

#include <complex>

#include "runtime/device/cuda/fft.cuh"
#include "runtime/device/cuda/thrust.cuh"
#include "tests/emulator/tests/emulated.hpp"

namespace sinoflow::emulator {
namespace {

using cuda::Fft;
using cuda::FftShape;
using Kind = FftShape::Kind;

class EmulatedLibrary : public Emulated {
 protected:
  Arena arena(Bytes size) { return Arena({allocate<std::byte>(size), size}); }
  Arena scratch(const FftShape& shape) { return arena(Fft::scratch_bytes(shape)); }
};

/// One bin, by the definition.
std::complex<double> plain_bin(const float* values, const FftShape& shape, std::size_t down,
                               std::size_t across) {
  std::complex<double> sum;
  for (std::size_t y = 0; y < shape.height; ++y) {
    for (std::size_t x = 0; x < shape.length; ++x) {
      const double turns = 1.0 * y * down / shape.height + 1.0 * x * across / shape.length;
      sum += std::polar(1.0, -2 * std::numbers::pi * turns) * double{values[y * shape.length + x]};
    }
  }
  return sum;
}

TEST_F(EmulatedLibrary, TransformsAgreeWithTheDefinition) {
  for (const auto& [length, height] : {std::pair<std::size_t, std::size_t>{8, 1}, {131, 1}, {6, 5}, {7, 4}}) {
    const FftShape real{Kind::real_to_complex, length, height, 2};
    const FftShape back{Kind::complex_to_real, length, height, 2};
    const FftShape complex{Kind::complex_to_complex, length, height, 2};
    const std::size_t size = length * height;
    const std::size_t bins = length / 2 + 1;
    std::vector<float> values(2 * size);
    std::vector<float2> pairs(2 * size);
    for (std::size_t index = 0; index < values.size(); ++index)
      pairs[index].x = values[index] = sinf(1.0F * index * index);

    auto* const half = allocate<float2>(2 * height * bins);
    float2* const whole = upload(pairs);
    Fft(real).forward(upload(values), half, scratch(real), *stream);
    Fft(complex).forward(whole, whole, scratch(complex), *stream);
    const std::vector halves = download(half, 2 * height * bins);
    const std::vector wholes = download(whole, 2 * size);
    for (std::size_t line = 0; line < 2 * height; ++line) {
      for (std::size_t bin = 0; bin < bins; ++bin) {
        const auto expected = plain_bin(&values[line / height * size], real, line % height, bin);
        for (const float2 got : {halves[line * bins + bin], wholes[line * length + bin]}) {
          EXPECT_LT(std::abs(expected - std::complex<double>(got.x, got.y)), 1e-5);
        }
      }
    }

    auto* const restored = allocate<float>(2 * size);
    Fft(back).inverse(half, restored, scratch(back), *stream);
    Fft(complex).inverse(whole, whole, scratch(complex), *stream);
    const std::vector reals = download(restored, 2 * size);
    pairs = download(whole, 2 * size);
    for (std::size_t index = 0; index < values.size(); ++index) {
      EXPECT_NEAR(reals[index] / size, values[index], 1e-6);
      EXPECT_NEAR(pairs[index].x / size, values[index], 1e-6);
    }
  }
}

TEST_F(EmulatedLibrary, ATransformIsDeferredAndSpoilsItsInputAndWorkArea) {
  const FftShape shape{Kind::real_to_complex, 4};
  const Fft fft(shape);
  float* const input = upload(std::vector<float>(4, 1));
  const std::vector<std::byte> zeros(Fft::scratch_bytes(shape));
  std::byte* const work = upload(zeros);
  fft.forward(input, allocate<float2>(3), Arena({work, zeros.size()}), *stream);
  float early = 0;
  device->make_stream()->download(&early, input, sizeof early);
  EXPECT_EQ(early, 1);
  EXPECT_THAT(download(input, 4), Each(::testing::IsNan()));
  EXPECT_NE(download(work, zeros.size()), zeros);
}

TEST_F(EmulatedLibrary, ASpectrumThatIsNotHermitianGivesWrongValues) {
  const FftShape shape{Kind::complex_to_real, 2};
  const auto result = [&](float imaginary) {
    auto* const values = allocate<float>(2);
    Fft(shape).inverse(upload(std::vector<float2>{{3, 0}, {1, imaginary}}), values, scratch(shape), *stream);
    return download(values, 2);
  };
  EXPECT_THAT(result(0), ElementsAre(4, 2));
  EXPECT_THAT(result(1), ::testing::Not(ElementsAre(4, 2)));
}

TEST_F(EmulatedLibrary, ATransformChecksItsMemory) {
  const FftShape shape{Kind::real_to_complex, 4};
  const Fft fft(shape);
  const auto fails = [&](float* input, float2* output) {
    return !error_of([&] { fft.forward(input, output, scratch(shape), *stream); }).empty();
  };
  auto* const input = allocate<float>(8);
  auto* const output = allocate<float2>(3);
  std::vector<float> on_host(4);
  EXPECT_FALSE(fails(input + 2, output));
  EXPECT_TRUE(fails(input + 1, output));
  EXPECT_TRUE(fails(input, output + 1));
  EXPECT_TRUE(fails(on_host.data(), output));
  EXPECT_TRUE(fails(input, reinterpret_cast<float2*>(input)));
}

TEST_F(EmulatedLibrary, ThrustRunsOnTheDeviceWithinItsTemporaries) {
  const std::vector<int> sorted = counting(1000);
  int* const values = upload(std::vector(sorted.rbegin(), sorted.rend()));
  const auto sort = [&](Bytes temporaries) {
    cuda::with_thrust(*stream, arena(temporaries),
                      [values](auto policy) { thrust::sort(policy, values, values + 1000); });
  };
  EXPECT_THAT(error_of([&] { sort(64); }), HasSubstr("more memory than it declared"));
  sort(64_KiB);
  EXPECT_EQ(download(values, 1000), sorted);
}

}  // namespace
}  // namespace sinoflow::emulator
