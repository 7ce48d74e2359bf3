#include "stores/folder_storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/version.hpp"
#include "runtime/host/disk.hpp"
#include "stores/checkpoint/old_store.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::stores {
namespace {

/// Carries the header of a file over, if one was recorded. Null otherwise.
const SavedHeader* keep_header(const std::filesystem::path& file, const ResumeState& earlier,
                               ResumeState& intact) {
  const auto found = earlier.headers.find(file.filename());
  return found == earlier.headers.end() ? nullptr : &intact.headers.insert(*found).first->second;
}

// Each of these two adds what is intact to `intact`, and returns whether all was.

bool keep_published(const ResultFiles& files, const ResumeState& earlier, ResumeState& intact,
                    MemoryBudget& budget) {
  const Product& product = files.product();
  const auto stamp = earlier.published.find(product.name);
  if (stamp == earlier.published.end() || files.published_stamp() != stamp->second) return false;
  if (const auto sum = earlier.published_checksums.find(product.name);
      sum != earlier.published_checksums.end()) {
    const SavedHeader* const header = keep_header(files.completed_path(), earlier, intact);
    if (files.read_checksums(ResultFiles::Stage::published, {product.all_slices()}, header, budget)[0] !=
        sum->second) {
      intact.headers.erase(files.completed_path().filename());
      return false;
    }
    intact.published_checksums.insert(*sum);
  }
  intact.published.insert(*stamp);
  return true;
}

bool keep_draft(const Product& product, ResultFolder& results, const ResumeState& earlier,
                ResumeState& intact, MemoryBudget& budget) {
  const auto recorded = earlier.drafts.find(product.name);
  if (recorded == earlier.drafts.end()) return !earlier.published.contains(product.name);
  const std::vector<DraftRange>& ranges = recorded->second;
  std::error_code ignored;
  results.set_relayed(product.name, std::filesystem::exists(
                                        ResultFiles(product, results.setting(), true).draft_path(), ignored));
  const ResultFiles files = results.files_of(product);
  std::vector<Range> parts;
  for (const DraftRange& range : ranges) parts.push_back(range.slices.overlap(product.all_slices()));
  std::vector<std::optional<std::uint64_t>> sums;
  if (files.can_be_continued() && !parts.empty())
    sums = files.read_checksums(ResultFiles::Stage::draft, parts,
                                keep_header(files.draft_path(), earlier, intact), budget);

  SliceSet kept;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const DraftRange& range = ranges[index];
    // The ranks' states overlap once the first has recorded the whole, and no slice may count twice.
    const bool is_new = kept.gaps_in(range.slices) == std::vector{parts[index]};
    if (!is_new || !sums[index] || (range.checksum && sums[index] != range.checksum) ||
        files.draft_stamp(range.slices) != range.stamp)
      continue;
    kept.add(range.slices);
    intact.drafts[product.name].push_back({range.slices, range.stamp, sums[index]});
  }
  if (kept.runs().empty()) {
    results.set_relayed(product.name, false);
    intact.headers.erase(files.draft_path().filename());
    if (earlier.published.contains(product.name)) return false;
  }
  return std::ranges::all_of(ranges, [&](const DraftRange& range) { return kept.contains(range.slices); });
}

/// The part of an `earlier` state that the files still match, by their stamps and checksums. Warns of each
/// product that must be made again, and tells `results` which drafts are relayed.
ResumeState intact_state(const ResumeState& earlier, const std::vector<Product>& products,
                         ResultFolder& results, MemoryBudget& budget,
                         FunctionRef<void(const std::string&)> warn) {
  ResumeState intact{
      .warnings = earlier.warnings, .side_outputs = earlier.side_outputs, .stores = earlier.stores};
  for (const Product& product : products) {
    if (keep_published(results.files_of(product), earlier, intact, budget) ||
        keep_draft(product, results, earlier, intact, budget))
      continue;
    warn(fmt::format("what was written of {} is missing, changed or of no use now, and is made again",
                     product.name));
  }
  return intact;
}

}  // namespace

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
