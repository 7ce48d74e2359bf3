#include "runtime/core/budget.hpp"

#include <gmock/gmock.h>

#include <cstring>

#include "runtime/core/arena.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Budget, CountsByOwnerAndRemembersThePeak) {
  MemoryBudget budget(100);
  Lease ring = budget.lease("ring", 30);
  {
    const Lease more = budget.lease("ring", 20);
    const Lease scratch = budget.lease("scratch", 50);
    EXPECT_EQ(budget.leased_by("ring"), 50);
  }
  ring.resize(10);
  EXPECT_EQ(budget.leased(), 10);
  EXPECT_EQ(budget.take_peak(), 100);
  EXPECT_EQ(budget.take_peak(), 10);
  EXPECT_EQ(budget.take_owner_peaks().at("scratch"), 50);
  EXPECT_FALSE(budget.take_owner_peaks().contains("scratch"));
}

TEST(Budget, ALeaseThatDoesNotFitThrowsAndNamesTheHolders) {
  MemoryBudget budget(100);
  const Lease ring = budget.lease("ring", 70);
  EXPECT_THAT(
      [&] { budget.lease("scratch", 31); },
      ThrowsMessage<std::logic_error>(AllOf(HasSubstr("'scratch' asked for 31"), HasSubstr("ring: 70"))));
  EXPECT_EQ(budget.leased(), 70);
}

TEST(Budget, MovingALeaseReturnsTheOneThatItReplaces) {
  MemoryBudget budget(100);
  Lease first = budget.lease("first", 10);
  Lease second = budget.lease("second", 20);
  first = std::move(second);
  EXPECT_EQ(budget.leased_by("first"), 0);
  EXPECT_EQ(budget.leased(), 20);
}

TEST(Buffer, IsResidentOnceTouchedAndReturnsItsPagesToTheSystemAtOnce) {
  MemoryBudget budget(1_GiB);
  const Bytes before = resident_bytes();
  Buffer buffer(budget, "test", 64_MiB + 1);
  EXPECT_EQ(budget.leased(), 64_MiB + page_size());
  std::memset(buffer.data(), 1, buffer.size());
  const Bytes filled = resident_bytes();
  EXPECT_GT(filled, before + 48_MiB);
  buffer = {};
  EXPECT_LT(resident_bytes() + 48_MiB, filled);
  EXPECT_GT(peak_resident_bytes(), before + 48_MiB);
  EXPECT_EQ(budget.leased(), 0);
}

TEST(Arena, HandsOutAlignedPiecesUntilItIsEmpty) {
  alignas(cache_line) std::array<std::byte, 192> memory{};
  Arena arena(memory);
  EXPECT_EQ(arena.take<std::byte>(1).data(), memory.data());
  EXPECT_EQ(static_cast<void*>(arena.take<float>(17).data()), &memory[64]);
  EXPECT_THROW(arena.take<std::byte>(1), std::logic_error);
}

}  // namespace
}  // namespace sinoflow
