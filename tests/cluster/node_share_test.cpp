#include "runtime/distributed/node_share.hpp"

#include <gmock/gmock.h>

namespace sinoflow::testing {
namespace {

using ::testing::FieldsAre;

// The fields are the rank on its node, the node's ranks, the rank's cores, and the cores in use.

TEST(ShareOfNode, UnboundRanksDivideTheCoresOfTheirOwnHost) {
  const std::vector<std::size_t> six{0, 1, 2, 3, 4, 5};
  const std::vector<RankPlacement> ranks{{"a", six}, {"b", six}, {"a", six}, {"a", six}};
  EXPECT_THAT(share_of_node(ranks, 0), FieldsAre(0, 3, 2, 6));
  EXPECT_THAT(share_of_node(ranks, 1), FieldsAre(0, 1, 6, 6));
  EXPECT_THAT(share_of_node(ranks, 3), FieldsAre(2, 3, 2, 6));
}

TEST(ShareOfNode, BoundRanksKeepTheirCoresAndDivideThoseOfASocket) {
  const std::vector<RankPlacement> ranks{{"a", {0, 1, 2, 3}}, {"a", {4, 5, 6, 7}}, {"a", {0, 1, 2, 3}}};
  EXPECT_THAT(share_of_node(ranks, 1), FieldsAre(1, 3, 4, 8));
  EXPECT_THAT(share_of_node(ranks, 2), FieldsAre(2, 3, 2, 8));
}

TEST(ShareOfNode, MoreRanksThanCoresGetOneEach) {
  EXPECT_THAT(share_of_node(std::vector<RankPlacement>(5, {"a", {2, 3}}), 4), FieldsAre(4, 5, 1, 2));
}

}  // namespace
}  // namespace sinoflow::testing
