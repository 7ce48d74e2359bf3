#include <gmock/gmock.h>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

const MethodName rof{"httomolibgpu.misc.denoise", "total_variation_ROF"};
const MethodName primal_dual{"httomolibgpu.misc.denoise", "total_variation_PD"};

// Several slabs, walks, blocks and groups of bricks; odd and even ends; and each axis with one voxel and with
// two.
TEST(DeviceTotalVariation, AgreesWithTheHostAtEveryBorder) {
  for (const Shape shape : {Shape{3, 43, 5}, Shape{2, 3, 700}, Shape{67, 2, 57}, Shape{1, 5, 58},
                            Shape{34, 1, 2}, Shape{5, 4, 1}}) {
    const Array input = Array::random(shape, DType::f32, -1, 1, 1);
    const auto expect_agreement = [&](const MethodName& name, Arguments arguments) {
      arguments.insert({{"regularisation_parameter", 0.3}, {"iterations", 7}});
      const Array expected = run_method(name, arguments, input).output;
      ASSERT_GT(relative_error(input, expected), 1e-2);
      EXPECT_LT(largest_difference(run_on_device(name, arguments, input).output, expected), 2e-5)
          << name.method << " on " << shape.angles << " x " << shape.rows << " x " << shape.columns;
    };
    expect_agreement(rof, {{"time_marching_parameter", 0.01}});
    expect_agreement(primal_dual, {{"iterations", 8}});
    expect_agreement(primal_dual, {{"isotropic", false}, {"nonnegativity", true}, {"iterations", 5}});
  }
}

TEST(DeviceTotalVariation, LeavesTheDataWithoutIterations) {
  const Array input = Array::random({4, 3, 9}, DType::f32, -1, 1, 2);
  for (const MethodName& name : {rof, primal_dual})
    EXPECT_TRUE(same_bits(run_on_device(name, {{"iterations", 0}}, input).output, input));
}

}  // namespace
}  // namespace sinoflow::testing
