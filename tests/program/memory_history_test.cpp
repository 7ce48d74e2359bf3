#include "engine/report/memory_history.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace sinoflow::testing {
namespace {

using namespace engine;

TEST(MemoryHistory, StaysSmallAndEvenAndKeepsABriefPeak) {
  constexpr int count = 20'000;
  MemoryHistory history;
  for (int tick = 0; tick < count; ++tick)
    history.add({static_cast<double>(tick), tick == 777 ? 9_MiB : 1_MiB});
  const std::vector<MemoryHistory::Reading> readings = history.readings();
  EXPECT_LE(readings.size(), MemoryHistory::most_readings);
  EXPECT_EQ(std::ranges::max(readings, {}, &MemoryHistory::Reading::resident).seconds, 777);
  EXPECT_EQ(readings.back().seconds, count - 1);
  for (std::size_t index = 1; index < readings.size(); ++index) {
    ASSERT_GT(readings[index].seconds, readings[index - 1].seconds);
    ASSERT_LT(readings[index].seconds, readings[index - 1].seconds + count / 100.0);
  }
}

}  // namespace
}  // namespace sinoflow::testing
