#include "formats/compression.hpp"

#include <gtest/gtest.h>

#include <random>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

using Codec = Compression::Codec;

TEST(Compression, GivesBackNoiseAndRefusesAnyOtherLength) {
  std::mt19937 random(1);
  for (const auto& [codec, framing] : {std::pair{Codec::gzip, Framing::gzip},
                                       {Codec::gzip, Framing::zlib},
                                       {Codec::zstd, Framing::zstd},
                                       {Codec::blosc_lz4, Framing::blosc},
                                       {Codec::blosc_zstd, Framing::blosc}}) {
    for (const Bytes size : {1, 1001, 200'000}) {
      std::vector<std::byte> plain(size);
      for (std::byte& byte : plain) byte = static_cast<std::byte>(random());
      std::vector<std::byte> stored(compressed_bound(size));
      stored.resize(compress({codec, 3}, plain, 4, stored, framing));

      std::vector<std::byte> back(size);
      decompress(framing, stored, back);
      EXPECT_TRUE(back == plain);
      EXPECT_THROW(decompress(framing, std::span(stored).first(stored.size() - 1), back), Error);
      EXPECT_THROW(decompress(framing, stored, std::span(back).first(size - 1)), Error);
      back.resize(size + 1);
      EXPECT_THROW(decompress(framing, stored, back), Error);
    }
  }
}

}  // namespace
}  // namespace sinoflow
