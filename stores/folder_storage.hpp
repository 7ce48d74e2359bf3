#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include "stores/checkpoint/folder_checkpoints.hpp"

namespace sinoflow {

struct StorageSetting {
  ResultSetting results;
  /// It exists. Without one, scratch files go to the work folder.
  std::optional<std::filesystem::path> scratch_folder;
  CheckpointSetting checkpoints;
  double seconds_between_checkpoints = 0.25;
};

/// The scratch files, results and checkpoints of a run that writes to a run folder, on one rank.
class FolderStorage {
 public:
  FolderStorage(StorageSetting setting, Communicator& communicator)
      : writer_(state_file(setting.results.work_folder(), communicator.rank()),
                setting.seconds_between_checkpoints),
        scratch_(setting.scratch_folder.value_or(setting.results.work_folder())),
        results_(std::move(setting.results), writer_, communicator),
        checkpoints_(std::move(setting.checkpoints), scratch_, results_, writer_, communicator) {}

  RunStorage parts() { return {scratch_, results_, checkpoints_}; }
  FolderCheckpoints& checkpoints() { return checkpoints_; }

 private:
  CheckpointWriter writer_;
  ScratchFolder scratch_;
  ResultFolder results_;
  FolderCheckpoints checkpoints_;
};

}  // namespace sinoflow
