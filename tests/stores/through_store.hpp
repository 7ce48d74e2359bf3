#pragma once

#include "runtime/core/buffer.hpp"
#include "runtime/core/streams.hpp"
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

inline Array read_all(Source& source, const Volume& volume, Pattern pattern, std::size_t slices) {
  Array array(volume);
  for_each_block(volume, pattern, slices, [&](const Block& block) {
    source.read(block);
    array.copy_from(block);
  });
  return array;
}

}  // namespace sinoflow::testing
