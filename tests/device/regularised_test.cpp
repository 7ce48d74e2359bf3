#include <gmock/gmock.h>

#include "tests/support/device_rig.hpp"

namespace sinoflow::testing {
namespace {

TEST(DeviceAdmm, AgreesWithTheHostOverTwoSlabsFromEachFirstImage) {
  const MethodName admm{"httomolibgpu.recon.algorithm", "ADMM3d_tomobar"};
  for (const auto& [guess, rows] :
       {std::pair{Value("FBP"), 18U}, std::pair{Value("CGLS"), 1U}, std::pair{Value(), 1U}}) {
    const Array input = Array::random({19, rows, 12}, DType::f32, 1, 2, 1);
    const Arguments arguments{{"initialisation", guess},
                              {"iterations", 3},
                              {"subsets_number", 1},
                              {"regularisation_type", "ROF_TV"},
                              {"regularisation_iterations", 2},
                              {"detector_pad", 1}};
    EXPECT_LT(relative_error(run_on_device(admm, arguments, input).output,
                             run_method(admm, arguments, input).output),
              1e-4)
        << guess.to_yaml();
  }
}

}  // namespace
}  // namespace sinoflow::testing
