#pragma once

#include "runtime/run/storage.hpp"
#include "stores/saved_result.hpp"

namespace sinoflow {

/// Results go to the run folder, and what spills to the scratch folder. Both must exist.
class FolderStorage : public Storage {
 public:
  /// `loaded` is the shape of the scan after the preview.
  FolderStorage(std::filesystem::path run_folder, std::filesystem::path scratch_folder, const Shape& loaded,
                const SavedFormat& format = {});

  std::unique_ptr<Store> make_store(const BandLayout& layout, MemoryBudget& budget) override;
  std::unique_ptr<Store> make_result(const std::string& file_name, const Volume& volume, Pattern pattern,
                                     MemoryBudget& budget) override;
  const std::filesystem::path& run_folder() const override { return run_folder_; }

 private:
  std::filesystem::path run_folder_;
  std::filesystem::path scratch_folder_;
  Shape loaded_;
  SavedFormat format_;
};

}  // namespace sinoflow
