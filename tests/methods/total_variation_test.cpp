#include <gmock/gmock.h>

#include "tests/methods/every_isa.hpp"
#include "tests/methods/variation_reference.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName variation_rof{"httomolibgpu.misc.denoise", "total_variation_ROF"};
const MethodName variation_pd{"httomolibgpu.misc.denoise", "total_variation_PD"};

/// Several strips of lines, lines of whole and of ragged vectors, and each axis with one voxel and with two.
/// The widest has three bricks, whose halo is deeper than these few iterations reach.
constexpr std::array variation_shapes{Shape{35, 3, 19}, Shape{5, 11, 32}, Shape{1, 4, 16}, Shape{18, 1, 2},
                                      Shape{2, 9, 1},   Shape{2, 2, 300}, Shape{2, 50, 3}};

void expect_on_every_isa(const MethodName& name, const Arguments& arguments, const Array& input,
                         const Array& expected) {
  ASSERT_GT(relative_error(input, expected), 1e-3);
  on_every_isa([&] {
    EXPECT_LT(relative_error(run_method(name, arguments, input, {.workers = 2}).output, expected), 2e-6)
        << input.shape().angles << " x " << input.shape().rows << " x " << input.shape().columns;
  });
}

TEST(TotalVariation, RofFollowsItsFormulas) {
  for (const Shape shape : variation_shapes) {
    const Array input = Array::random(shape, DType::f32, -1, 1, 1);
    const PlainVariation plain(shape);
    expect_on_every_isa(
        variation_rof,
        {{"regularisation_parameter", 0.05}, {"iterations", 6}, {"time_marching_parameter", 0.01}}, input,
        plain.array_of(plain.rof(PlainVariation::values_of(input), 0.05, 6, 0.01)));
  }
}

TEST(TotalVariation, PrimalDualFollowsItsFormulas) {
  for (const Shape shape : variation_shapes) {
    const Array input = Array::random(shape, DType::f32, -1, 1, 2);
    const PlainVariation plain(shape);
    for (const bool is_usual : {true, false}) {
      const double lipschitz = is_usual ? 8 : 12;
      expect_on_every_isa(variation_pd,
                          {{"regularisation_parameter", 0.4},
                           {"iterations", 7},
                           {"lipschitz_const", lipschitz},
                           {"isotropic", is_usual},
                           {"nonnegativity", !is_usual}},
                          input,
                          plain.array_of(plain.primal_dual(PlainVariation::values_of(input), 0.4, 7,
                                                           lipschitz, !is_usual, is_usual)));
    }
  }
}

TEST(TotalVariation, StripsOfAnyWidthGiveTheSameBits) {
  const Array input = Array::random({150, 2, 9}, DType::f32, 0, 1, 3);
  const Arguments arguments{{"regularisation_parameter", 0.4}, {"iterations", 9}};
  EXPECT_TRUE(same_bits(run_method(variation_pd, arguments, input, {.workers = 1}).output,
                        run_method(variation_pd, arguments, input, {.workers = 3}).output));
}

TEST(TotalVariation, NoIterationsOrAVanishingWeightLeaveTheData) {
  const Array input = Array::random({3, 4, 20}, DType::f32, 1, 2, 4);
  EXPECT_TRUE(same_bits(run_method(variation_rof, {{"iterations", 0}}, input).output, input));
  EXPECT_TRUE(same_bits(
      run_method(variation_pd, {{"iterations", 5}, {"regularisation_parameter", 1e-300}}, input).output,
      input));
}

/// The volume with `axis` and that of the angles exchanged. No cut ever crosses the latter.
Array with_axis_first(const Array& array, int axis) {
  const Shape& shape = array.shape();
  if (axis == 1) {
    return {{shape.rows, shape.angles, shape.columns}, DType::f32, [&](auto a, auto y, auto x) {
              return array(y, a, x);
            }};
  }
  return {{shape.columns, shape.rows, shape.angles}, DType::f32, [&](auto a, auto y, auto x) {
            return array(x, y, a);
          }};
}

TEST(TotalVariation, NoSeamShowsBetweenSlabsOrBricks) {
  constexpr double noise = 0.1;
  const Arguments arguments{{"regularisation_parameter", 0.03}, {"iterations", 150}, {"lipschitz_const", 12}};
  for (const auto& [shape, axis] : {std::pair{Shape{6, 70, 8}, 1}, std::pair{Shape{4, 4, 300}, 2}}) {
    const Array grain = Array::random(shape, DType::f32, -noise, noise, 5);
    const auto truth = [](auto /*angle*/, auto row, auto column) {
      return (row + column + 13) / 40 % 2 * 1.0;
    };
    const Array input(shape, DType::f32, [&](auto... at) { return truth(at...) + grain(at...); });

    const Array cut = run_method(variation_pd, arguments, input).output;
    const Array whole =
        with_axis_first(run_method(variation_pd, arguments, with_axis_first(input, axis)).output, axis);

    const Array clean(shape, DType::f32, truth);
    EXPECT_LT(relative_error(cut, clean), relative_error(input, clean) / 3) << axis;
    EXPECT_LT(largest_difference(cut, whole), noise / 200) << axis;
  }
}

}  // namespace
}  // namespace sinoflow::testing
