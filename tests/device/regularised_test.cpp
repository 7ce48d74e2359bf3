#include <gmock/gmock.h>

#include "tests/device/precision.hpp"

namespace sinoflow::testing {
namespace {

TEST(DeviceAdmm, AgreesWithTheHostOverTwoSlabsFromEachFirstImage) {
  const MethodName admm{"httomolibgpu.recon.algorithm", "ADMM3d_tomobar"};
  for (const auto& [guess, rows] :
       {std::pair{Value("FBP"), 10U}, std::pair{Value("CGLS"), 1U}, std::pair{Value(), 1U}}) {
    const Array input = Array::random({19, rows, 12}, DType::f32, 1, 2, 1);
    const Arguments arguments{{"initialisation", guess},
                              {"iterations", 3},
                              {"subsets_number", 1},
                              {"regularisation_type", "ROF_TV"},
                              {"regularisation_iterations", 2},
                              {"detector_pad", 1}};
    EXPECT_LT(relative_error(run_on_device(admm, arguments, input).output,
                             run_method(admm, arguments, input).output),
              reconstruction_tolerance(1e-4))
        << guess.to_yaml();
  }
}

// It smooths in place, and the next bricks are loaded before those that they overlap are stored.
TEST(DeviceFista, AgreesWithTheHostOverSeveralBricks) {
  const MethodName fista{"httomolibgpu.recon.algorithm", "FISTA3d_tomobar"};
  const Array input = Array::random({2, 1, 150}, DType::f32, 1, 2, 2);
  const Arguments arguments{{"iterations", 1},
                            {"subsets_number", 2},
                            {"regularisation_parameter", 1e-3},
                            {"regularisation_iterations", 3}};
  EXPECT_LT(relative_error(run_on_device(fista, arguments, input).output,
                           run_method(fista, arguments, input).output),
            reconstruction_tolerance(1e-4));
}

}  // namespace
}  // namespace sinoflow::testing
