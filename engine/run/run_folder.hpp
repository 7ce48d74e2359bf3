#pragma once

#include <filesystem>
#include <string>

#include "engine/job/request.hpp"
#include "engine/run/outputs.hpp"
#include "engine/run/run_identity.hpp"
#include "engine/run/run_lock.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::engine {

/// A run's folder, as the first rank looks after it. Until `create`, it changes nothing of an earlier run.
class RunFolder {
 public:
  /// Locks a folder that is there, and reads what an earlier run has left in it.
  explicit RunFolder(const Request& request);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path work_folder() const { return path_ / unfinished_folder; }

  /// With --resume: the state to go on from, and what is wrong with it.
  const std::optional<stores::ResumeState>& earlier() const { return earlier_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// With --resume, throws Error where the earlier run was another.
  void require_same_run(const RunIdentity& identity) const;
  /// Slices of a method that has been corrected since must not be mixed with ours, so such a run starts
  /// again.
  void drop_outdated_work(const RunIdentity& identity);
  /// With --resume: whether an earlier run has completed, and its results are still there.
  bool is_finished() const;

  /// What an earlier run takes of the disk, and this one will use again or clear.
  Bytes reusable_bytes() const;
  Bytes reusable_scratch_bytes() const;

  /// Removes what killed runs have left here, and in the run folders of OUT_DIR that have no name of their
  /// own.
  void clear_leftovers() const;
  /// Makes the folder, and the ones above it. Without a name, its path gains a number where another run began
  /// in the same second.
  void create();
  /// Removes all that a resume would use.
  void clear_unfinished() const;

 private:
  const Request& request_;
  std::filesystem::path path_;
  std::optional<RunLock> lock_;
  std::optional<stores::ResumeState> earlier_;
  Value report_;
  std::vector<std::string> warnings_;
};

/// Makes OUT_DIR or a folder in it, and those above. False where it was there already.
bool create_output_folder(const std::filesystem::path& folder);

/// Makes the folder that `request` names, or a new one with the date. Returns its path.
std::filesystem::path create_run_folder(const Request& request);

/// Whether it has the name that a run gets by default.
bool has_dated_name(const std::filesystem::path& folder);

/// Null where the folder has none that can be read.
Value read_report(const std::filesystem::path& run_folder);

}  // namespace sinoflow::engine
