#include "stores/folder_storage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/version.hpp"
#include "runtime/host/disk.hpp"
#include "stores/checkpoint/old_store.hpp"
#include "stores/checkpoint/work_folder.hpp"
#include "stores/scratch/band_store.hpp"

namespace sinoflow {
namespace {

/// Tells the checkpoints what has been written, and at the end adds the checksums of all ranks to `total`.
class NotedSink : public Sink {
 public:
  NotedSink(ResultFiles files, Checkpoints& checkpoints, Communicator& communicator, std::uint64_t& total,
            MemoryBudget& budget, Workers& workers)
      : files_(std::make_shared<ResultFiles>(std::move(files))),
        sink_(files_->open(budget, workers)),
        checkpoints_(checkpoints),
        communicator_(communicator),
        total_(total) {
    // On every rank, since the state of any may be the only one that is stored.
    if (!files_->product().exporter && files_->can_be_continued())
      checkpoints.note_header(files_->draft_path().filename(), files_->draft_header());
  }

  void write(const ConstBlock& block) override {
    sink_->write(block);
    unnoted_ = unnoted_.hull(block.slices);
    const Range whole = files_->whole_granules(unnoted_);
    unnoted_.begin = whole.end;
    if (whole.empty()) return;
    const std::uint64_t sum =
        files_->product().exporter ? files_->take_checksum(*sink_, whole) : ResultFiles::checksum_of(block);
    checksum_ += sum;
    if (files_->can_be_continued()) checkpoints_.note_written(files_, whole, sum);
  }

  void finish() override {
    sink_->finish();
    checkpoints_.settle();
    communicator_.all_reduce_sum({&checksum_, 1});
    total_ += checksum_;
  }

 private:
  std::shared_ptr<ResultFiles> files_;
  std::unique_ptr<Sink> sink_;
  Checkpoints& checkpoints_;
  Communicator& communicator_;
  std::uint64_t& total_;
  Range unnoted_;
  std::uint64_t checksum_ = 0;
};

/// Carries the header of a file over, if one was recorded. Null otherwise.
const SavedHeader* keep_header(const std::filesystem::path& file, const ResumeState& earlier,
                               ResumeState& intact) {
  const auto found = earlier.headers.find(file.filename());
  return found == earlier.headers.end() ? nullptr : &intact.headers.insert(*found).first->second;
}

}  // namespace

FolderStorage::FolderStorage(StorageSetting setting, Communicator& communicator)
    : setting_(std::move(setting)), communicator_(communicator) {}

ResultFiles FolderStorage::files_of(const Product& product) const {
  const bool needs_relay =
      communicator_.size() > 1 && !product.exporter && !setting_.results.format.can_be_shared();
  return {product, setting_.results, needs_relay || relayed_.contains(product.name)};
}

std::filesystem::path FolderStorage::own_state_file() const {
  return state_file(setting_.results.work_folder(), communicator_.rank());
}

std::unique_ptr<Store> FolderStorage::make_store(const BandLayout& layout, MemoryBudget& budget) {
  filling_ = ScratchFile::make(layout, setting_.scratch_folder.value_or(setting_.results.work_folder()));
  return make_band_store(layout, filling_, budget);
}

void FolderStorage::create(const Product& product) {
  files_of(product).create(!resumed_.of(product.name).slices.runs().empty());
}

std::unique_ptr<Sink> FolderStorage::open(const Product& product, MemoryBudget& budget, Workers& workers) {
  return std::make_unique<NotedSink>(files_of(product), *checkpoints_, communicator_,
                                     checksums_[product.name], budget, workers);
}

void FolderStorage::publish(const Product& product, MemoryBudget& budget) {
  const ResultFiles files = files_of(product);
  const std::uint64_t stamp = files.complete(budget);
  if (!product.exporter)
    checkpoints_->note_header(files.completed_path().filename(), files.completed_header());
  checkpoints_->note_whole(files, stamp, checksums_[product.name]);
  files.publish();
}

std::unique_ptr<Source> FolderStorage::read_draft(const Product& product, MemoryBudget& budget) {
  return files_of(product).read_draft(budget);
}

std::unique_ptr<Source> FolderStorage::read(const Product& product, MemoryBudget& budget) {
  return files_of(product).read_published(budget);
}

bool FolderStorage::keep_published(const Product& product, ResumeState& intact, MemoryBudget& budget) {
  const ResumeState& earlier = setting_.earlier.value();
  const ResultFiles files = files_of(product);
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

bool FolderStorage::keep_draft(const Product& product, ResumeState& intact, MemoryBudget& budget) {
  ResumeState& earlier = setting_.earlier.value();
  std::error_code ignored;
  if (std::filesystem::exists(ResultFiles(product, setting_.results, true).draft_path(), ignored))
    relayed_.insert(product.name);
  const ResultFiles files = files_of(product);
  const std::vector<Stretch>& stretches = earlier.drafts[product.name];
  std::vector<Range> parts;
  for (const Stretch& stretch : stretches) parts.push_back(stretch.slices.overlap(product.all_slices()));
  std::vector<std::optional<std::uint64_t>> sums;
  if (files.can_be_continued() && !parts.empty())
    sums = files.read_checksums(ResultFiles::Stage::draft, parts,
                                keep_header(files.draft_path(), earlier, intact), budget);

  SliceSet kept;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const Stretch& stretch = stretches[index];
    // The ranks' states overlap once the first has recorded the whole, and no slice may count twice.
    const bool is_new = kept.gaps_in(stretch.slices) == std::vector{parts[index]};
    if (!is_new || !sums[index] || (stretch.checksum && sums[index] != stretch.checksum) ||
        files.draft_stamp(stretch.slices) != stretch.stamp)
      continue;
    kept.add(stretch.slices);
    intact.drafts[product.name].push_back({stretch.slices, stretch.stamp, sums[index]});
  }
  if (kept.runs().empty()) {
    relayed_.erase(product.name);
    intact.headers.erase(files.draft_path().filename());
    if (earlier.published.contains(product.name)) return false;
  }
  return std::ranges::all_of(stretches,
                             [&](const Stretch& stretch) { return kept.contains(stretch.slices); });
}

ResumeState FolderStorage::intact_state(const std::vector<Product>& products, MemoryBudget& budget) {
  ResumeState intact{setting_.identity, std::string(version())};
  if (!setting_.earlier) return intact;
  intact.warnings = setting_.earlier->warnings;
  intact.side_outputs = setting_.earlier->side_outputs;
  intact.stores = setting_.earlier->stores;
  for (const Product& product : products) {
    if (keep_published(product, intact, budget) || keep_draft(product, intact, budget)) continue;
    setting_.warn(fmt::format(
        "what was written of {} is missing, changed or of no use now, and is made again", product.name));
  }
  return intact;
}

std::string FolderStorage::tidy_work_folder(const std::vector<Product>& products, MemoryBudget& budget) {
  const std::filesystem::path folder = setting_.results.work_folder();
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  check_written(error, folder);
  const ResumeState state = intact_state(products, budget);
  std::set<std::string> spared = scratch_names(state);
  for (const Product& product : products) {
    if (state.drafts.contains(product.name)) spared.insert(files_of(product).draft_path().filename());
  }
  std::string encoded = encode(state);
  if (setting_.earlier) {
    write_whole_file(own_state_file(), encoded);
    // The old one must not come back after a power cut, and vouch for drafts that have been begun again.
    if (!sync_path(folder)) fail_to_write(folder);
    spared.insert(own_state_file().filename());
  }
  clear_work_folder(folder, spared);
  return encoded;
}

ResumedWork FolderStorage::inherit(const std::vector<Product>& products, MemoryBudget& budget) {
  ResumeState state =
      decode_resume_state(
          communicator_.broadcast(communicator_.is_root() ? tidy_work_folder(products, budget) : ""))
          .value();
  resumed_.side_outputs = state.side_outputs;
  for (const Product& product : products) {
    ResumedWork::Result& result = resumed_.results[product.name];
    result.is_published = state.published.contains(product.name);
    result.reading_bytes = result.is_published ? 0 : files_of(product).draft_reading_bytes();
    if (result.is_published) result.slices.add(product.all_slices());
    for (const Stretch& stretch : state.drafts[product.name]) {
      result.slices.add(stretch.slices);
      checksums_[product.name] += stretch.checksum.value();
    }
  }
  old_stores_ = state.stores;
  // The first rank's state carries the resumed on.
  if (!communicator_.is_root()) state = {state.identity, state.sinoflow_version};
  checkpoints_ =
      std::make_unique<Checkpoints>(own_state_file(), std::move(state), setting_.seconds_between_checkpoints);
  return resumed_;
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

void FolderStorage::remember(const SideOutputs& side_outputs) {
  if (communicator_.is_root()) checkpoints_->remember(side_outputs, setting_.warnings());
}

void FolderStorage::keep_store(const StoreUse& use) {
  if (filling_) checkpoints_->keep_store(std::move(filling_), use);
}

void FolderStorage::forget_stores(std::size_t step) {
  checkpoints_->forget_stores(step);
  std::erase_if(old_stores_, [step](const KeptStore& store) {
    if (std::error_code ignored; store.step == step) std::filesystem::remove(store.file.path, ignored);
    return store.step == step;
  });
}

void FolderStorage::save() {
  if (checkpoints_) checkpoints_->save();
}

void FolderStorage::come_to_rest() const {
  if (checkpoints_) checkpoints_->come_to_rest();
}

Bytes FolderStorage::trim_scratch() {
  if (!checkpoints_) return 0;
  // A store that is not full is of no use, and must not count among what is kept.
  if (std::error_code ignored; filling_) std::filesystem::remove(filling_->bands().path, ignored);
  if (!setting_.scratch_folder) return 0;
  const ScratchFile* const own = checkpoints_->recorded_store();
  Bytes total = own == nullptr ? 0 : space_taken(own->bands().path);
  for (const KeptStore& store : old_stores_)
    total += communicator_.is_root() ? space_taken(store.file.path) : 0;
  return total;
}

void FolderStorage::leave_scratch() {
  if (ScratchFile* const own = checkpoints_ ? checkpoints_->recorded_store() : nullptr) own->leave();
}

}  // namespace sinoflow
