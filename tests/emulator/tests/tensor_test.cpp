#include <cmath>

#include "runtime/device/cuda/tensor_cores.cuh"
#include "tests/emulator/tests/emulated.hpp"

namespace sinoflow::emulator {
namespace {

using EmulatedTensorCores = Emulated;

int left_factor(int row, int k) { return (row * 7 + k * 3) % 11 - 5; }
int right_factor(int k, int column) { return (k * 5 + column * column) % 13 - 6; }

/// `right` has 16 rows of 8 halves.
__global__ void multiply(const uint4* right, float* product, bool waits) {
  __shared__ uint4 rows[16];
  const auto lane = static_cast<int>(threadIdx.x);
  // The last row counts as zeros.
  if (lane < 16) cuda::copy_or_clear(rows + lane, right + lane, lane < 15);
  cuda::commit_copies();
  if (waits) cuda::wait_for_copies();
  __syncthreads();
  unsigned a[4];
  for (int n = 0; n < 4; ++n) {
    const auto value = [&](int i) {
      return static_cast<float>(left_factor(lane / 4 + n % 2 * 8, lane % 4 * 2 + n / 2 * 8 + i));
    };
    a[n] = std::bit_cast<unsigned>(__floats2half2_rn(value(0), value(1)));
  }
  unsigned b[4];
  cuda::load_transposed(b, rows + lane % 16);
  float c[4] = {1, 1, 1, 1};
  cuda::multiply_add(c, a, b[0], b[1]);
  for (int n = 0; n < 4; ++n) product[(lane / 4 + n / 2 * 8) * 8 + lane % 4 * 2 + n % 2] = c[n];
}

TEST_F(EmulatedTensorCores, MultiplyWhatHasArrivedFromSm80On) {
  std::vector<__half> right;
  std::vector<float> expected(128, 1);
  for (int n = 0; n < 128; ++n) {
    right.push_back(__float2half_rn(static_cast<float>(right_factor(n / 8, n % 8))));
    for (int k = 0; k < 15; ++k)
      expected[n] += static_cast<float>(left_factor(n / 8, k) * right_factor(k, n % 8));
  }
  const auto* const rows = reinterpret_cast<const uint4*>(upload(right));
  auto* const product = allocate<float>(128);
  EXPECT_FALSE(cuda::has_tensor_cores(multiply));
  EXPECT_THAT(error_of_launch(multiply, {1, 32}, rows, product, true), HasSubstr("it needs sm_80"));

  reset({.sm = 80});
  EXPECT_TRUE(cuda::has_tensor_cores(multiply));
  launch(multiply, {1, 32}, *stream, rows, product, true);
  EXPECT_EQ(download(product, 128), expected);
  launch(multiply, {1, 32}, *stream, rows, product, false);
  EXPECT_THAT(download(product, 128), Each(::testing::IsNan()));
}

__global__ void do_nothing() {}

TEST_F(EmulatedTensorCores, MoreSharedMemoryMustBeAskedForAndNeedsSm70) {
  EXPECT_THAT(error_of_launch(do_nothing, {1, 1, 50_KiB}), HasSubstr("bytes of shared memory"));
  EXPECT_THAT(error_of([] { cuda::allow_shared(do_nothing, 50_KiB); }), HasSubstr("its shared memory"));
  reset({.sm = 70});
  cuda::allow_shared(do_nothing, 50_KiB);
  EXPECT_EQ(error_of_launch(do_nothing, {1, 1, 50_KiB}), "");
}

TEST(EmulatedHalves, HaveTheValuesOfIeee754AndRoundTiesToEven) {
  for (std::uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const auto value_of = [](int code) {
      return std::ldexp(static_cast<float>(code < 1024 ? code : 1024 + code % 1024),
                        std::max(code / 1024, 1) - 25);
    };
    ASSERT_EQ(__half2float({bits}), value_of(bits));
    ASSERT_EQ(__float2half_rn(-value_of(bits)).bits, bits | 0x8000);
    const float tie = (value_of(bits) + value_of(bits + 1)) / 2;
    ASSERT_EQ(__float2half_rn(tie).bits, bits + bits % 2);
    ASSERT_EQ(__float2half_rn(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(__float2half_rn(std::nextafter(tie, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(__half2float(__float2half_rn(1e9F)), INFINITY);
  EXPECT_TRUE(std::isnan(__half2float(__float2half_rn(NAN))));
}

}  // namespace
}  // namespace sinoflow::emulator
