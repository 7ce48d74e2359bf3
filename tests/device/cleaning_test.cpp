// Our own methods for zingers and stripes, on data that reach all their paths.
#include <gtest/gtest.h>

#include "tests/support/device_rig.hpp"
#include "tests/support/rod_scan.hpp"

namespace sinoflow::testing {
namespace {

Array dirty_scan() {
  const Array clean =
      scan_of_rods({61, 3, 300}, {151.3, 3}, {{6, -9, 100, 0.004}, {0, 0, 1, 0.3}, {40, 9, 1, -0.3}});
  const Array chance = Array::random(clean.shape(), DType::f32, 0, 1, 3);
  return changed(clean, [&](std::size_t view, std::size_t row, std::size_t x, double value) {
    if (view % 9 == 4) return 11.5;
    if (x == 230) return 0.1;
    const double stripes =
        0.01 * chance(0, row, x) + (x == 20 + row ? 0.1 : 0) + (x > 70 && x < 85 ? 0.1 : 0);
    return value + stripes - (chance(view, row, x) < 0.003 ? 0.7 : 0);
  });
}

TEST(DeviceCleaning, HasTheHostsNumbers) {
  const Array in_order = dirty_scan();
  for (const Array& scan : {in_order, interlaced(in_order, 23)}) {
    for (const char* method : {"remove_outlier", "remove_stripe_based_sorting"}) {
      const MethodName name{"sinoflow.methods", method};
      const Array expected = run_method(name, {}, scan).output;
      ASSERT_GT(largest_difference(expected, scan), 0.3) << method;
      EXPECT_EQ(largest_difference(run_on_device(name, {}, scan).output, expected), 0) << method;
    }
  }
}

}  // namespace
}  // namespace sinoflow::testing
