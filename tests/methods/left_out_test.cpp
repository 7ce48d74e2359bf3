#include <gmock/gmock.h>

#include "runtime/pipeline/lookup.hpp"
#include "runtime/pipeline/written_step.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/pipeline_text.hpp"

namespace sinoflow::testing {
namespace {

TEST(LeftOutMethods, AreRefusedByNameWithOneThatExists) {
  using ::testing::HasSubstr;
  for (const LeftOut& entry : left_out_methods()) {
    const std::string method = entry.name.method.empty() ? "anything" : entry.name.method;
    EXPECT_THAT(error_of([&] { make_pipeline({step_text(entry.name.module + "." + method)}); }),
                ::testing::AllOf(
                    HasSubstr("no method '" + method + "'"),
                    HasSubstr("The nearest is '" + entry.nearest.method + "', of " + entry.nearest.module)));
    EXPECT_TRUE(entry.nearest == loader_name() || Registry::global().find(entry.nearest) != nullptr)
        << entry.nearest.method;
  }
}

}  // namespace
}  // namespace sinoflow::testing
