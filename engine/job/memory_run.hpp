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
  HeldVolume(std::string its_name, Volume its_volume, Pattern its_pattern);

  /// Its slices follow each other without a gap.
  Block block() const { return Block::dense(voxels->data(), volume, pattern); }

  /// That of its file in a run folder.
  std::string name;
  Volume volume;
  Pattern pattern;
  std::shared_ptr<const Buffer> voxels;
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
