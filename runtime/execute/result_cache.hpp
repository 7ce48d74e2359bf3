#pragma once

#include <memory>

#include "runtime/execute/storage.hpp"

namespace sinoflow::inline runtime {

/// Keeps slices of a saved result in memory as they are written, so that the next section need not read them
/// back from the file.
class ResultCache {
 public:
  /// `layout` has only the slices that are to be kept, and all of them in memory.
  ResultCache(const BandLayout& layout, ScratchStorage& scratch, MemoryBudget& budget);

  /// Takes what belongs to it of the next block.
  void keep(const ConstBlock& block);

  /// A source that reads from `file` only what was not kept. It leaves the cache empty.
  std::unique_ptr<Source> in_front_of(std::unique_ptr<Source> file) &&;

 private:
  Range wanted_;
  Range kept_;
  std::unique_ptr<Store> store_;
};

}  // namespace sinoflow::inline runtime
