#pragma once

#include "runtime/core/block.hpp"
#include "runtime/core/budget.hpp"
#include "runtime/plan/band_layout.hpp"

namespace sinoflow {

/// The bands of a store that lie in memory. Their lease grows as they are written and shrinks as they are
/// read.
class MemoryBands {
 public:
  MemoryBands(const BandLayout& layout, MemoryBudget& budget);

  /// Takes the part of the block that belongs to these bands.
  void write(const ConstBlock& block);
  /// Fills the part of the block that belongs to these bands.
  void read(const Block& block) const;
  void release_before(std::size_t slice);

 private:
  std::byte* piece(std::size_t band, std::size_t index) const;

  const BandLayout& layout_;
  Lease lease_;
  Mapping mapping_;
  std::size_t written_ = 0;
  Bytes freed_ = 0;
};

}  // namespace sinoflow
