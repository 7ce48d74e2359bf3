#include <gmock/gmock.h>

#include "engine/sweep/sweep_images.hpp"
#include "engine/sweep/sweep_syntax.hpp"

namespace sinoflow::testing {
namespace {

using namespace engine;

TEST(Sweeps, SaveNothingAndEndWithTheLastImages) {
  Pipeline pipeline = parse_with_sweep(R"(
- {method: standard_tomo, module_path: httomo.data.hdf.loaders}
- {method: reconstruct, module_path: sinoflow.methods, parameters: {center: !Sweep [1, 2]}}
- {method: median_filter, module_path: tomopy.misc.corr})",
                                       "p.yaml", Registry::global());
  trim_for_sweep(pipeline);
  ASSERT_EQ(pipeline.steps.size(), 2);
  EXPECT_FALSE(pipeline.steps[1].saved_as);
  EXPECT_THAT(pipeline.warnings, ::testing::ElementsAre(::testing::HasSubstr("median_filter is left out")));
}

}  // namespace
}  // namespace sinoflow::testing
