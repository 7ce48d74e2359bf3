#pragma once

#include <future>
#include <mutex>

#include "runtime/core/stopwatch.hpp"
#include "stores/checkpoint/resume_state.hpp"
#include "stores/results/result_files.hpp"

namespace sinoflow::stores {

/// Periodically syncs what one rank has written, and after that stores a state which says so. It does that on
/// a thread of its own, and the next call throws if it has failed. Any thread may call it.
class CheckpointWriter {
 public:
  /// No state is stored more often than each `shortest_interval`, nor before that much time has passed.
  CheckpointWriter(std::filesystem::path file, double shortest_interval)
      : file_(std::move(file)), shortest_interval_(shortest_interval) {}

  const std::filesystem::path& file() const { return file_; }
  /// Before anything is noted or saved.
  void start(ResumeState state);

  /// Before any of the file's slices are noted.
  void note_header(const std::string& file_name, SavedHeader header);
  /// Whole granules.
  void note_written(const std::shared_ptr<const ResultFiles>& files, Range slices, std::uint64_t checksum);
  /// Returns once all that was noted is on the disk.
  void flush();
  /// The result is complete, and about to take its name. Stores the state at once.
  void note_whole(const ResultFiles& files, std::uint64_t stamp, std::uint64_t checksum);
  void record_side_outputs(const SideOutputs& side_outputs, std::vector<std::string> warnings);

  /// Holds on to a full store for as long as the products that are made of it are not on the disk.
  void keep_store(std::shared_ptr<ScratchFile> scratch, StoreUse use);
  void forget_stores(std::size_t step);

  /// Syncs, and stores the state.
  void save();

  // Once all else has ended.

  /// After it, no state is on its way to the disk.
  void wait_until_idle() const;
  /// The one that the last state refers to, or null.
  ScratchFile* recorded_store();

 private:
  struct Unsynced {
    std::shared_ptr<const ResultFiles> files;
    /// Without stamps.
    std::vector<DraftRange> ranges;
  };

  bool is_worth_saving() const { return age_.seconds() >= shortest_interval_; }
  /// With `mutex_` held.
  void start_saving_if_due();
  void wait_for_saving();
  /// These three with `disk_mutex_` held.
  void sync_results();
  void take_offered_store();
  void record_store();

  const std::filesystem::path file_;
  const double shortest_interval_;
  Stopwatch age_;

  /// Held while waiting for the disk, and taken first.
  std::mutex disk_mutex_;
  /// After a failed sync, a later one can succeed though data were lost.
  bool has_failed_ = false;
  std::shared_ptr<ScratchFile> store_;
  StoreUse store_use_;
  std::optional<KeptStore> synced_store_;
  /// How far each product has come.
  std::map<std::string, std::size_t> synced_until_;

  std::mutex mutex_;
  ResumeState state_;
  std::map<std::string, Unsynced> unsynced_;
  /// Until the next save takes it over.
  std::shared_ptr<ScratchFile> offered_store_;
  StoreUse offered_use_;
  Stopwatch since_saving_;
  /// Last, so that it is waited for first.
  std::future<void> saving_;
};

}  // namespace sinoflow::stores
