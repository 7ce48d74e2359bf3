#pragma once

#include <filesystem>
#include <thread>

#include "formats/storage/descriptor.hpp"

namespace sinoflow::engine {

/// Keeps other runs out of a run folder. It makes the work folder, and removes that if it is left empty.
///
/// The kernel drops the lock of a dead process. On some cluster file systems it holds on one node alone, and
/// some have no locks, so the file also names its host, and shows a heartbeat.
class RunLock {
 public:
  /// Throws Error where a live run has the folder. After a run that died on another node, it watches the
  /// heartbeat for some seconds.
  explicit RunLock(const std::filesystem::path& run_folder);
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;
  ~RunLock();

  /// Whether the constructor would not have to watch, where the file system has locks.
  static bool has_no_remote_heartbeat(const std::filesystem::path& run_folder);

 private:
  bool beat();

  std::filesystem::path path_;
  Descriptor file_;
  unsigned beats_ = 0;
  std::jthread ticker_;
};

}  // namespace sinoflow::engine
