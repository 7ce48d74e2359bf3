#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "loaders/phantom.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow {

/// What `--max-memory` or `--max-gpu-memory` says.
struct MemoryChoice {
  enum class Kind { available, least, given };

  Kind kind = Kind::available;
  Bytes bytes = 0;
};

struct DeviceOptions {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  std::optional<int> number;
  MemoryChoice max_memory;
};

/// A scan, a pipeline and the flags of `run`.
struct JobOptions {
  std::filesystem::path scan;
  std::filesystem::path pipeline;
  /// Empty for the commands that write nothing.
  std::filesystem::path out_dir;
  std::optional<std::string> output_folder_name;
  std::optional<std::filesystem::path> reslice_dir;
  bool save_all = false;
  std::optional<std::string> recon_filename_stem;
  std::optional<Range> continuous_scan_subset;
  MemoryChoice max_memory;
  std::size_t max_slices = 64;
  std::optional<std::size_t> threads;
  DeviceOptions device;
};

enum class Command { run, plan, check, memory_check, methods, phantom };

struct Invocation {
  Command command = Command::run;
  JobOptions job;
  /// Of `plan`.
  bool json = false;
  /// Of `memory-check`.
  std::size_t processes = 1;
  /// Of `methods`. Empty for all.
  std::string method;
  /// Of `phantom`, which writes `job.scan`.
  PhantomOptions phantom;
};

}  // namespace sinoflow
