#include <gmock/gmock.h>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

// Neither side fuses or approximates an operation.
TEST(DeviceTotalVariation, GivesTheHostsBitsOverSeveralSlabsAndBricks) {
  const Arguments usual{{"regularisation_parameter", 0.2}, {"iterations", 5}};
  Arguments unusual{{"isotropic", false}, {"nonnegativity", true}};
  unusual.insert(usual.begin(), usual.end());
  for (const auto& [method, arguments] :
       {std::pair{"total_variation_ROF", usual}, std::pair{"total_variation_PD", usual},
        std::pair{"total_variation_PD", unusual}}) {
    for (const Shape shape : {Shape{3, 50, 5}, Shape{2, 3, 280}}) {
      const MethodName name{"httomolibgpu.misc.denoise", method};
      const Array input = Array::random(shape, DType::f32, -1, 1, 1);
      EXPECT_TRUE(
          same_bits(run_on_device(name, arguments, input).output, run_method(name, arguments, input).output))
          << method;
    }
  }
}

}  // namespace
}  // namespace sinoflow::testing
