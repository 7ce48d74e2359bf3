// On a card without tensor cores, these test the projectors in floats.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/device/precision.hpp"

namespace sinoflow::testing {
namespace {

const MethodName unfiltered{"httomolibgpu.recon.algorithm", "FBP2d_astra"};

Array slice_of(const Array& array, std::size_t row, double factor = 1) {
  return {{array.shape().angles, 1, array.shape().columns}, DType::f32, [&](auto i, auto, auto j) {
            return factor * array(i, row, j);
          }};
}

/// A full turn of noise on a level, at scales from 1e-12 to 1e9. Every third slice has one value 10,000 times
/// as large.
Array of_all_scales(Shape shape) {
  const Array noise = Array::random(shape, DType::f32, -0.47, 0.53, 1);
  Array lines(shape, DType::f32, [&](auto angle, auto row, auto column) {
    const bool is_peak = row % 3 == 0 && angle == shape.angles / 2 && column == shape.columns / 2;
    return std::pow(1000.0, static_cast<double>(row % 8) - 4) * (is_peak ? 1e4 : noise(angle, row, column));
  });
  std::vector<double> angles(shape.angles);
  for (std::size_t n = 0; n < angles.size(); ++n)
    angles[n] = 2 * std::numbers::pi * static_cast<double>(n) / static_cast<double>(angles.size());
  lines.volume.angles = angles;
  return lines;
}

void expect_each_slice(const MethodName& name, const Arguments& arguments, const Array& input,
                       std::initializer_list<std::size_t> batches) {
  const Array expected = run_method(name, arguments, input).output;
  const Array got = run_on_device(name, arguments, input, {.batch = 64}).output;
  for (std::size_t row = 0; row < input.shape().rows; ++row)
    EXPECT_LT(relative_error(slice_of(got, row), slice_of(expected, row)), 1e-3) << row;
  for (const std::size_t batch : batches)
    EXPECT_TRUE(same_bits(run_on_device(name, arguments, input, {.batch = batch}).output, got)) << batch;
}

TEST(HalfPrecision, BackprojectsSlicesOfAnyScaleToTheSameBitsInAnyBatch) {
  const auto arguments = [](double centre, int side) {
    return Arguments{
        {"center", centre}, {"recon_size", side}, {"filter_type", "none"}, {"recon_mask_radius", Value()}};
  };
  expect_each_slice(unfiltered, arguments(4, 7), of_all_scales({1, 67, 9}), {32, 16, 1});
  expect_each_slice(unfiltered, arguments(20.25, 19), of_all_scales({21, 64, 45}), {32, 16});
  // The placements go round their ring.
  expect_each_slice(unfiltered, arguments(-3, 15), of_all_scales({300, 3, 64}), {});
}

TEST(HalfPrecision, ProjectsSlicesOfAnyScaleToTheSameBitsInAnyBatch) {
  expect_each_slice({unfiltered.module, "CGLS3d_tomobar"}, {{"iterations", 2}, {"nonnegativity", false}},
                    of_all_scales({7, 11, 15}), {2});
}

TEST(HalfPrecision, KeepsZerosExtremesAndNonFiniteValuesToTheirOwnSlices) {
  const Array noise = Array::random({9, 1, 16}, DType::f32, 0.5, 1, 2);
  const double scales[] = {1, 0, 0x1p110, 0x1p-105, 1, 1, 1};
  Array input({9, 7, 16}, DType::f32,
              [&](auto angle, auto row, auto column) { return scales[row] * noise(angle, 0, column); });
  input.volume.angles = noise.volume.angles;
  input.set(4, 4, 8, NAN);
  input.set(4, 5, 8, INFINITY);
  const Array got = run_on_device(unfiltered, {{"filter_type", "none"}}, input, {.batch = 8}).output;
  EXPECT_GT(got(8, 0, 8), 0.5);
  for (const std::size_t row : {1, 2, 3, 6})
    EXPECT_LE(largest_difference(slice_of(got, row), slice_of(got, 0, scales[row])), 1e-3 * scales[row])
        << row;
  for (const std::size_t row : {4, 5}) EXPECT_FALSE(std::isfinite(got(8, row, 8))) << row;
}

}  // namespace
}  // namespace sinoflow::testing
