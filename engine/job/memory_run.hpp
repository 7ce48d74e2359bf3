#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/device/device.hpp"
#include "runtime/execute/run_observer.hpp"

namespace sinoflow::engine {

/// A saved result in memory.
struct HeldVolume {
  /// That of its file in a run folder.
  std::string name;
  Volume volume;
  /// Its own, since it outlives the run's.
  std::unique_ptr<MemoryBudget> budget;
  /// Angles x rows x columns in C order, as in that file.
  Buffer voxels;
};

struct MemoryRun {
  RunRecord record;
  std::vector<HeldVolume> volumes;
};

/// Carries out a plan that has no exporter, and whose allowance covers its saved results. `device` is null
/// for the CPU.
MemoryRun run_into_memory(const Plan& plan, const Scan& scan, const std::filesystem::path& scratch_folder,
                          Device* device, RunObserver& observer);

}  // namespace sinoflow::engine
