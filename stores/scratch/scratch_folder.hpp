#pragma once

#include <filesystem>
#include <memory>
#include <utility>

#include "runtime/core/budget.hpp"
#include "runtime/core/streams.hpp"
#include "runtime/execute/storage.hpp"
#include "stores/scratch/scratch_file.hpp"

namespace sinoflow::stores {

/// Keeps stores in memory as far as their layouts say, and spills the rest to files in a folder that exists.
class ScratchFolder : public ScratchStorage {
 public:
  explicit ScratchFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::unique_ptr<Store> make_store(const BandLayout& layout, MemoryBudget& budget) override;

  /// Of the store that was made last, or null. It outlives a store that is never filled, since deleting a
  /// large file can take longer than a run has to stop in.
  std::shared_ptr<ScratchFile>& newest_file() { return newest_; }

 private:
  std::filesystem::path folder_;
  std::shared_ptr<ScratchFile> newest_;
};

}  // namespace sinoflow::stores
