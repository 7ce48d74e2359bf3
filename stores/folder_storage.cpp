#include "stores/folder_storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/version.hpp"
#include "runtime/host/disk.hpp"
#include "stores/checkpoint/old_store.hpp"
#include "stores/checkpoint/recovery.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::stores {

std::string FolderStorage::tidy_work_folder(const std::vector<Product>& products, MemoryBudget& budget) {
  const std::filesystem::path folder = results_.setting().work_folder();
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  check_written(error, folder);
  ResumeState state;
  if (setting_.earlier) state = intact_state(*setting_.earlier, products, results_, budget, setting_.warn);
  state.identity = setting_.identity;
  state.sinoflow_version = version();
  std::set<std::string> kept_names = scratch_names(state);
  for (const Product& product : products) {
    if (state.drafts.contains(product.name))
      kept_names.insert(results_.files_of(product).draft_path().filename());
  }
  std::string encoded = encode(state);
  if (setting_.earlier) {
    write_whole_file(writer_.file(), encoded);
    // The old one must not come back after a power cut, and describe drafts that have been begun again.
    if (!sync_path(folder)) fail_to_write(folder);
    kept_names.insert(writer_.file().filename());
  }
  clear_work_folder(folder, kept_names);
  return encoded;
}

ResumedWork FolderStorage::resume(const std::vector<Product>& products, MemoryBudget& budget) {
  ResumeState state =
      decode_resume_state(
          communicator_.broadcast(communicator_.is_root() ? tidy_work_folder(products, budget) : ""))
          .value();
  for (std::size_t step = 0; step < setting_.early.answers.size(); ++step) {
    if (!setting_.early.answers[step].empty()) state.side_outputs.emplace(step, setting_.early.answers[step]);
  }
  for (const std::string& warning : setting_.early.warnings) setting_.warn(warning);
  ResumedWork resumed{.side_outputs = state.side_outputs};
  for (const Product& product : products) {
    ResumedWork::Result& result = resumed.results[product.name];
    result.is_published = state.published.contains(product.name);
    result.reading_bytes = result.is_published ? 0 : results_.files_of(product).draft_reading_bytes();
    if (result.is_published) result.slices.add(product.all_slices());
    for (const DraftRange& range : state.drafts[product.name]) {
      result.slices.add(range.slices);
      results_.add_resumed(product.name, range.checksum.value());
    }
  }
  old_stores_ = state.stores;
  // Only the state of rank 0 repeats what was resumed.
  if (!communicator_.is_root()) state = {state.identity, state.sinoflow_version};
  writer_.start(std::move(state));
  has_state_ = true;
  return resumed;
}

std::unique_ptr<Source> FolderStorage::find_old_store(std::size_t step, Pattern pattern,
                                                      const SliceSet& slices, Bytes room,
                                                      MemoryBudget& budget) {
  if (std::unique_ptr<Source> known = setting_.early.input_of(step)) return known;
  std::vector<KeptStore> candidates;
  for (const KeptStore& store : old_stores_) {
    if (store.step == step && store.file.layout.read == pattern) candidates.push_back(store);
  }
  return open_old_store(candidates, slices, room, budget, [&](const KeptStore& store) {
    setting_.warn(fmt::format("the scratch file {} is damaged, and what it held is made again",
                              store.file.path.string()));
  });
}

void FolderStorage::record_side_outputs(const SideOutputs& side_outputs) {
  if (communicator_.is_root()) writer_.record_side_outputs(side_outputs, setting_.warnings());
}

void FolderStorage::keep_store(const StoreUse& use) {
  if (std::shared_ptr<ScratchFile> file = std::move(scratch_.newest_file()))
    writer_.keep_store(std::move(file), use);
}

void FolderStorage::forget_stores(std::size_t step) {
  writer_.forget_stores(step);
  std::erase_if(old_stores_, [step](const KeptStore& store) {
    if (std::error_code ignored; store.step == step) std::filesystem::remove(store.file.path, ignored);
    return store.step == step;
  });
}

void FolderStorage::save() {
  if (has_state_) writer_.save();
}

Bytes FolderStorage::trim_scratch() {
  // A store that is not full is of no use, and must not count among what is kept.
  if (std::error_code ignored; scratch_.newest_file())
    std::filesystem::remove(scratch_.newest_file()->bands().path, ignored);
  const auto elsewhere = [](const BandFile& file) {
    return file.path.parent_path().filename() == unfinished_folder ? 0 : space_taken(file.path);
  };
  const ScratchFile* const own = writer_.recorded_store();
  Bytes total = own == nullptr ? 0 : elsewhere(own->bands());
  for (const KeptStore& store : old_stores_) total += communicator_.is_root() ? elsewhere(store.file) : 0;
  return total;
}

void FolderStorage::keep_scratch_files() {
  if (ScratchFile* const own = writer_.recorded_store()) own->leave();
}

}  // namespace sinoflow::stores
