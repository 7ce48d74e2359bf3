#pragma once

#include <gtest/gtest.h>

#include "runtime/core/buffer.hpp"
#include "runtime/core/streams.hpp"
#include "stores/results/result_files.hpp"
#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// Calls `action` with each block of `volume` in turn, in aligned memory as the runner's is.
template <class Action>
void for_each_block(const Volume& volume, Pattern pattern, std::size_t slices, Action action) {
  MemoryBudget budget(1_GiB);
  const Buffer memory(budget, "test", slices * volume.slice_stride(pattern));
  const Range all{0, volume.shape.slices(pattern)};
  for (std::size_t first = 0; first < all.end; first += slices) {
    action(Block::at(memory.data(), volume, pattern, all.piece(first, slices)));
  }
}

inline void write_all(Sink& sink, const Array& array, Pattern pattern, std::size_t slices) {
  for_each_block(array.volume, pattern, slices, [&](const Block& block) {
    array.copy_to(block);
    sink.write(block);
  });
}

/// Takes a product from its creation to its final name in `folder`.
inline void write_product(const Product& product, const Array& array, const stores::ResultSetting& setting,
                          MemoryBudget& budget, Workers& workers) {
  std::filesystem::create_directory(setting.work_folder());
  stores::ResultFiles files(product, setting, false);
  files.create(false);
  const std::unique_ptr<Sink> sink = files.open(budget, workers);
  write_all(*sink, array, product.pattern, 3);
  sink->finish();
  const std::uint64_t stamp = files.complete(budget);
  files.publish();
  EXPECT_EQ(files.published_stamp(), stamp);
  EXPECT_TRUE(std::filesystem::remove(setting.work_folder()));
}

inline Array read_all(Source& source, const Volume& volume, Pattern pattern, std::size_t slices) {
  Array array(volume);
  for_each_block(volume, pattern, slices, [&](const Block& block) {
    source.read(block);
    array.copy_from(block);
  });
  return array;
}

}  // namespace sinoflow::testing
