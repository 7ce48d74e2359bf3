#pragma once

#include "runtime/core/scan.hpp"

namespace sinoflow {

/// Some lines of a sinogram in memory, as a scan of one row for further methods to work on.
class HeldSinogram : public Scan {
 public:
  /// `values` is a row of `whole`, and outlives this. It may be empty where the scan is only planned for.
  HeldSinogram(std::span<const float> values, const Volume& whole, std::vector<std::size_t> lines);

  const ScanLayout& layout() const override { return layout_; }
  const std::vector<std::string>& warnings() const override { return warnings_; }
  std::unique_ptr<Source> open(MemoryBudget& budget, Workers& workers) const override;
  void average_references(Averaging averaging, std::span<float> dark, std::span<float> flats,
                          MemoryBudget& budget, Workers& workers) const override;

 private:
  std::span<const float> values_;
  std::vector<std::size_t> lines_;
  ScanLayout layout_;
  std::vector<std::string> warnings_;
};

}  // namespace sinoflow
