#include "formats/codecs/compression.hpp"

#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

using Codec = Compression::Codec;

TEST(Compression, GivesBackNoiseAndRefusesAnyOtherLength) {
  std::mt19937 random(1);
  for (const auto& [codec, format] : {std::pair{Codec::gzip, Filter::gzip},
                                      {Codec::gzip, Filter::zlib},
                                      {Codec::zstd, Filter::zstd},
                                      {Codec::blosc_lz4, Filter::blosc},
                                      {Codec::blosc_zstd, Filter::blosc}}) {
    for (const Bytes size : {1, 1001, 200'000}) {
      std::vector<std::byte> plain(size);
      for (std::byte& byte : plain) byte = static_cast<std::byte>(random());
      std::vector<std::byte> stored(compressed_bound(size));
      stored.resize(compress({codec, 3}, plain, 4, stored, format));

      std::vector<std::byte> back(size);
      decompress(format, stored, back);
      EXPECT_TRUE(back == plain);
      EXPECT_THROW(decompress(format, std::span(stored).first(stored.size() - 1), back), Error);
      EXPECT_THROW(decompress(format, stored, std::span(back).first(size - 1)), Error);
      back.resize(size + 1);
      EXPECT_THROW(decompress(format, stored, back), Error);
    }
  }
}

TEST(Compression, DecodesZstandardFramesInPiecesOfAnySize) {
  std::mt19937 random(2);
  std::vector<std::byte> plain(300'000);
  for (std::byte& byte : plain) byte = static_cast<std::byte>(random() % 40);
  std::vector<std::byte> stored(compressed_bound(plain.size()));
  std::vector<std::byte> frames;
  for (const auto part : {std::span(plain).first(270'000), std::span(plain).subspan(270'000)}) {
    stored.resize(compress({Codec::zstd, 1}, part, 1, stored));
    frames.insert(frames.end(), stored.begin(), stored.end());
    stored.resize(compressed_bound(plain.size()));
  }
  for (const Bytes piece : {7, 50'000, 1'000'000}) {
    const auto decoded = [&](Bytes given, Bytes room) {
      std::span<const std::byte> rest = std::span(frames).first(given);
      const auto next_piece = [&] {
        const Bytes size = std::min(piece, rest.size());
        return std::exchange(rest, rest.subspan(size)).first(size);
      };
      std::vector<std::byte> back(room);
      back.resize(decompress_zstd_pieces(next_piece, back));
      return back;
    };
    EXPECT_TRUE(decoded(frames.size(), plain.size() + 1) == plain);
    EXPECT_THROW(decoded(frames.size() - 1, plain.size()), Error);
    EXPECT_THROW(decoded(frames.size(), plain.size() - 1), Error);
  }
}

}  // namespace
}  // namespace sinoflow
