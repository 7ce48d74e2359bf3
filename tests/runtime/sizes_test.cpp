#include "runtime/host/sizes.hpp"

#include <random>

#include "tests/support/expect_error.hpp"

namespace sinoflow::testing {
namespace {

using ::testing::HasSubstr;

TEST(Sizes, AreReadInPowersOf1024) {
  EXPECT_EQ(parse_size("0"), 0);
  EXPECT_EQ(parse_size("12345"), 12345);
  EXPECT_EQ(parse_size("1.5k"), 1536);
  EXPECT_EQ(parse_size(".5T"), 512_GiB);
  for (const char* text : {"8G", "8g", "8GB", "8GiB", "8Gi", "8 gib", "8192M"})
    EXPECT_EQ(parse_size(text), 8_GiB);
}

TEST(Sizes, OthersAreRefused) {
  for (const char* text :
       {"", "G", "-1G", "1,5G", "1.2.3G", "1e9", "8X", "8GG", "nan", "1.5", "0.0001K", "99999999T"}) {
    EXPECT_THAT(error_of([&] { parse_size(text); }), HasSubstr(std::string("'") + text + "'"));
  }
}

TEST(Sizes, AreShownBriefly) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(213_MiB), "213 MiB");
  EXPECT_EQ(format_size(1_GiB - 1), "1.0 GiB");
  EXPECT_EQ(format_size(1434_MiB), "1.4 GiB");
  EXPECT_EQ(size_as_flag(212_MiB + 1), "213M");
  EXPECT_EQ(size_as_flag(1400_MiB), "1.4G");
  EXPECT_EQ(size_as_flag(2_GiB), "2G");
}

TEST(Sizes, ANeedNeverReadsAsTheLimitThatItPasses) {
  EXPECT_EQ(format_size_above(296_MiB + 4_KiB, 296_MiB), "just over 296 MiB");
  EXPECT_EQ(format_size_above(297_MiB, 296_MiB), "297 MiB");
}

TEST(Sizes, AFlagIsAlwaysEnoughAndNotMuchMore) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const Bytes size = 16_MiB + (random() >> (18 + random() % 30));
    const Bytes offered = parse_size(size_as_flag(size));
    ASSERT_GE(offered, size);
    ASSERT_LE(offered, size + size / 10);
  }
}

}  // namespace
}  // namespace sinoflow::testing
