#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stores/checkpoint/checkpoint_writer.hpp"
#include "stores/checkpoint/result_folder.hpp"
#include "stores/early_work.hpp"
#include "stores/scratch/scratch_folder.hpp"

namespace sinoflow::stores {

struct StorageSetting {
  ResultSetting results;
  /// It exists. Without one, scratch files go to the work folder.
  std::optional<std::filesystem::path> scratch_folder;
  /// As `ResumeState::identity`.
  Value identity;
  /// On rank 0: the state to resume from.
  std::optional<ResumeState> earlier;
  /// Gives the warnings that a later attempt is to repeat.
  std::function<std::vector<std::string>()> warnings = [] { return std::vector<std::string>(); };
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  EarlyWork early;
  double seconds_between_checkpoints = 0.25;
};

/// The scratch files, results and checkpoints of a run that writes to a run folder, on one rank. It resumes
/// from the state in the work folder, and keeps that state up to date.
class FolderStorage : public CheckpointStorage {
 public:
  FolderStorage(StorageSetting setting, Communicator& communicator)
      : setting_(std::move(setting)),
        writer_(state_file(setting_.results.work_folder(), communicator.rank()),
                setting_.seconds_between_checkpoints),
        scratch_(setting_.scratch_folder.value_or(setting_.results.work_folder())),
        results_(setting_.results, writer_, communicator),
        communicator_(communicator) {}

  RunStorage parts() { return {scratch_, results_, *this}; }

  ResumedWork resume(const std::vector<Product>& products, MemoryBudget& budget) override;
  std::unique_ptr<Source> find_old_store(std::size_t step, Pattern pattern, const SliceSet& slices,
                                         Bytes room, MemoryBudget& budget) override;
  void record_side_outputs(const SideOutputs& side_outputs) override;
  void keep_store(const StoreUse& use) override;
  void forget_stores(std::size_t step) override;

  /// After it nothing more is written to the work folder, which may then be cleared.
  void wait_until_idle() const { writer_.wait_until_idle(); }

  // For a run that has stopped early.

  /// Records all that this rank has written.
  void save();
  /// Removes the scratch file that no later attempt could use. Returns what the others take outside the work
  /// folder.
  Bytes trim_scratch();
  /// Lets those files outlive this object. They exist until it is destroyed, so a killed process keeps them.
  void keep_scratch_files();

 private:
  /// On rank 0. Clears what is of no more use, and returns the encoded state of the rest.
  std::string tidy_work_folder(const std::vector<Product>& products, MemoryBudget& budget);

  StorageSetting setting_;
  CheckpointWriter writer_;
  ScratchFolder scratch_;
  ResultFolder results_;
  Communicator& communicator_;
  bool has_state_ = false;
  std::vector<KeptStore> old_stores_;
};

}  // namespace sinoflow::stores
