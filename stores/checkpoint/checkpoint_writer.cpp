#include "stores/checkpoint/checkpoint_writer.hpp"

#include <algorithm>
#include <utility>

#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"

namespace sinoflow::stores {
namespace {

// A kill loses about this much, and a long run is seldom disturbed.
constexpr double share_of_age_between_saves = 0.05;
constexpr double longest_interval = 30;
// Damage costs about this many slices, and the state stays small.
constexpr std::size_t slices_per_range = 64;

void append(std::vector<DraftRange>& ranges, const DraftRange& next) {
  if (ranges.empty() || ranges.back().slices.end != next.slices.begin ||
      ranges.back().slices.size() >= slices_per_range)
    return ranges.push_back(next);
  DraftRange& last = ranges.back();
  last = {last.slices.hull(next.slices), last.stamp + next.stamp,
          last.checksum.value() + next.checksum.value()};
}

}  // namespace

void CheckpointWriter::start(ResumeState state) {
  const std::lock_guard lock(mutex_);
  state_ = std::move(state);
  age_ = since_saving_ = {};
}

void CheckpointWriter::note_written(const std::shared_ptr<const ResultFiles>& files, Range slices,
                                    std::uint64_t checksum) {
  const std::lock_guard lock(mutex_);
  Unsynced& unsynced = unsynced_[files->product().name];
  unsynced.files = files;
  append(unsynced.ranges, {slices, 0, checksum});
  start_saving_if_due();
}

void CheckpointWriter::note_header(const std::string& file_name, SavedHeader header) {
  const std::lock_guard lock(mutex_);
  state_.headers[file_name] = std::move(header);
}

void CheckpointWriter::start_saving_if_due() {
  if (saving_.valid()) {
    if (saving_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    saving_.get();
  }
  const double interval = std::min(age_.seconds() * share_of_age_between_saves, longest_interval);
  if (since_saving_.seconds() < std::max(interval, shortest_interval_)) return;
  since_saving_ = {};
  saving_ = std::async(std::launch::async, &CheckpointWriter::save, this);
}

void CheckpointWriter::wait_for_saving() {
  std::unique_lock lock(mutex_);
  std::future<void> saving = std::move(saving_);
  lock.unlock();
  if (saving.valid()) saving.get();
}

void CheckpointWriter::flush() {
  wait_for_saving();
  const std::lock_guard lock(disk_mutex_);
  sync_results();
}

void CheckpointWriter::sync_results() {
  if (std::exchange(has_failed_, true))
    throw Error("cannot write to " + file_.parent_path().string() + " any more");
  std::unique_lock lock(mutex_);
  const std::map<std::string, Unsynced> all = std::exchange(unsynced_, {});
  lock.unlock();
  for (const auto& [name, unsynced] : all) {
    SliceSet slices;
    for (const DraftRange& range : unsynced.ranges) slices.add(range.slices);
    for (const Range run : slices.runs()) unsynced.files->sync(run);
    for (const DraftRange& range : unsynced.ranges) {
      synced_until_[name] = range.slices.end;
      const std::optional<std::uint64_t> stamp = unsynced.files->draft_stamp(range.slices);
      const std::lock_guard guard(mutex_);
      if (stamp) append(state_.drafts[name], {range.slices, *stamp, range.checksum});
    }
  }
  has_failed_ = false;
}

void CheckpointWriter::note_whole(const ResultFiles& files, std::uint64_t stamp, std::uint64_t checksum) {
  wait_for_saving();
  const Product& product = files.product();
  {
    const std::lock_guard lock(mutex_);
    state_.published[product.name] = stamp;
    state_.published_checksums[product.name] = checksum;
    if (files.can_be_continued())
      state_.drafts[product.name] = {{product.all_slices(), files.has_own_files() ? stamp : 0, checksum}};
  }
  if (is_worth_saving()) save();
}

void CheckpointWriter::record_side_outputs(const SideOutputs& side_outputs,
                                           std::vector<std::string> warnings) {
  const std::lock_guard lock(mutex_);
  state_.warnings = std::move(warnings);
  const std::size_t known = state_.side_outputs.size();
  for (std::size_t step = 0; step < side_outputs.size(); ++step) {
    if (!side_outputs[step].empty()) state_.side_outputs[step] = side_outputs[step];
  }
  if (state_.side_outputs.size() > known) start_saving_if_due();
}

void CheckpointWriter::keep_store(std::shared_ptr<ScratchFile> scratch, StoreUse use) {
  // Where the reader writes nothing that lasts, it would start again from the bands that were in memory.
  if (use.products.empty() && scratch->bands().layout.bands_in_memory > 0) return;
  scratch->keep_from(0);
  std::unique_lock lock(mutex_);
  offered_store_ = std::move(scratch);
  offered_use_ = std::move(use);
  if (!is_worth_saving()) return;
  // The next section does not wait for a save that is under way, which may take as long as the whole store.
  std::future<void> saving = std::move(saving_);
  lock.unlock();
  saving = std::async(std::launch::async, [this, before = std::move(saving)]() mutable {
    if (before.valid()) before.get();
    save();
  });
  lock.lock();
  std::swap(saving_, saving);
  lock.unlock();
}

void CheckpointWriter::forget_stores(std::size_t step) {
  const std::scoped_lock lock(disk_mutex_, mutex_);
  std::erase_if(state_.stores, [step](const KeptStore& store) { return store.step == step; });
  if (offered_use_.step == step) offered_store_.reset();
  if (store_use_.step != step) return;
  store_.reset();
  synced_store_.reset();
}

void CheckpointWriter::take_offered_store() {
  const std::lock_guard lock(mutex_);
  if (!offered_store_) return;
  store_ = std::move(offered_store_);
  store_use_ = offered_use_;
  synced_store_.reset();
}

void CheckpointWriter::record_store() {
  const BandLayout& layout = store_->bands().layout;
  if (!synced_store_) {
    has_failed_ = true;
    store_->sync();
    has_failed_ = false;
    const Range on_disk = layout.slices_of(layout.bands_in_memory).hull(layout.slices_of(layout.bands() - 1));
    synced_store_ = {
        store_use_.step, store_->bands(), {layout.origin + on_disk.begin, layout.origin + on_disk.end}};
    synced_store_->file.path = std::filesystem::absolute(synced_store_->file.path);
  }
  Range& kept = synced_store_->slices;
  std::size_t done = store_use_.products.empty() ? 0 : kept.end;
  for (const std::string& name : store_use_.products) done = std::min(done, synced_until_[name]);
  kept.begin = std::max(kept.begin, done - std::min(done, store_use_.reach));
}

void CheckpointWriter::save() {
  const std::lock_guard disk_lock(disk_mutex_);
  sync_results();
  take_offered_store();
  if (store_) record_store();
  std::unique_lock lock(mutex_);
  ResumeState state = state_;
  lock.unlock();
  if (synced_store_) state.stores.push_back(*synced_store_);
  write_whole_file(file_, encode(state));
  if (!synced_store_) return;
  // Bands may go only once no state that claims them can come back.
  if (!sync_path(file_.parent_path())) fail_to_write(file_);
  store_->keep_from(synced_store_->slices.begin - store_->bands().layout.origin);
}

void CheckpointWriter::wait_until_idle() const {
  if (saving_.valid()) saving_.wait();
}

ScratchFile* CheckpointWriter::recorded_store() {
  wait_until_idle();
  const std::lock_guard lock(disk_mutex_);
  return synced_store_ ? store_.get() : nullptr;
}

}  // namespace sinoflow::stores
