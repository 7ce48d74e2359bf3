#include "stores/folder_storage.hpp"

#include "stores/band_store.hpp"

namespace sinoflow {

FolderStorage::FolderStorage(std::filesystem::path run_folder, std::filesystem::path scratch_folder,
                             const Shape& loaded, const SavedFormat& format)
    : run_folder_(std::move(run_folder)),
      scratch_folder_(std::move(scratch_folder)),
      loaded_(loaded),
      format_(format) {}

std::unique_ptr<Store> FolderStorage::make_store(const BandLayout& layout, MemoryBudget& budget) {
  return make_band_store(layout, scratch_folder_, budget);
}

std::unique_ptr<Store> FolderStorage::make_result(const std::string& file_name, const Volume& volume,
                                                  Pattern pattern, MemoryBudget& budget) {
  return make_saved_result(run_folder_ / file_name, volume, pattern, loaded_, format_, budget);
}

}  // namespace sinoflow
