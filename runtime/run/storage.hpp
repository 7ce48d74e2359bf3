#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "runtime/core/budget.hpp"
#include "runtime/core/streams.hpp"
#include "runtime/plan/band_layout.hpp"

namespace sinoflow {

/// Makes the places that a run writes to.
class Storage {
 public:
  virtual ~Storage() = default;

  /// It leases no more than the layout says.
  virtual std::unique_ptr<Store> make_store(const BandLayout& layout, MemoryBudget& budget) = 0;

  /// A saved result, to be read back in the pattern that it is written in.
  /// It leases no more than `Resources::saving_bytes` says.
  virtual std::unique_ptr<Store> make_result(const std::string& file_name, const Volume& volume,
                                             Pattern pattern, MemoryBudget& budget) = 0;

  /// Where exporters write.
  virtual const std::filesystem::path& run_folder() const = 0;
};

}  // namespace sinoflow
