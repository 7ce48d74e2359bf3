#pragma once

#include <filesystem>

#include "formats/arrays/array_copy.hpp"

namespace sinoflow {

/// Spills each array to a temporary file in a folder.
class SpillFolder : public SpillRoom {
 public:
  explicit SpillFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Bytes memory_for(const ArrayLayout& layout) const override;
  std::unique_ptr<SpilledArray> spill(const ArrayLayout& layout, MemoryBudget& budget) const override;

 private:
  std::filesystem::path folder_;
};

}  // namespace sinoflow
