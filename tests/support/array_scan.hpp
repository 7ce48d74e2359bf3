#pragma once

#include "runtime/core/scan.hpp"
#include "tests/support/array.hpp"

namespace sinoflow::testing {

class ArraySource : public Source {
 public:
  explicit ArraySource(const Array& array) : array_(array) {}

  void read(const Block& block) override { array_.copy_to(block); }

 private:
  const Array& array_;
};

/// A scan in memory.
class ArrayScan : public Scan {
 public:
  /// With `as_compressed`, it says that it can only be read well by projection.
  explicit ArrayScan(Array projections, bool as_compressed = false);

  const ScanLayout& layout() const override { return layout_; }
  const std::vector<std::string>& warnings() const override { return warnings_; }
  std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const override;
  void average_references(Averaging averaging, std::span<float> dark_mean, std::span<float> flat_mean,
                          MemoryBudget& budget, Workers& workers) const override;

  Array data;
  /// One float32 projection each, with noise.
  Array dark;
  Array flat;

 private:
  ScanLayout layout_;
  std::vector<std::string> warnings_;
};

}  // namespace sinoflow::testing
