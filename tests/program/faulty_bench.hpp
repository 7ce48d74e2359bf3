#pragma once

#include <cstdlib>

#include "tests/program/workbench.hpp"

namespace sinoflow::testing {

/// The settings of tests/faulty_disk.
struct DiskFault {
  std::string kind;
  std::string path;
  int call = 1;
  bool hurries_clock = true;
  bool has_locks = true;
  bool is_slow = false;
  bool hits_reads = false;

  Words launcher() const {
    const char* const given = std::getenv("ASAN_OPTIONS");
    Words words{"env",
                std::string("LD_PRELOAD=") + FAULTY_DISK_LIBRARY,
                "ASAN_OPTIONS=verify_asan_link_order=0:" + std::string(given == nullptr ? "" : given),
                "FAULT=" + kind,
                "FAULT_PATH=" + path,
                "FAULT_CALL=" + std::to_string(kind.empty() ? 0 : call)};
    if (hurries_clock) words.emplace_back("FAULT_CLOCK=1");
    if (!has_locks) words.emplace_back("FAULT_NO_LOCKS=1");
    if (is_slow) words.emplace_back("FAULT_SLOW=1");
    if (hits_reads) words.emplace_back("FAULT_READS=1");
    return words;
  }
};

/// Runs the program on a disk with a fault.
class FaultyBench : public Workbench {
 protected:
  FaultyBench() { std::filesystem::create_directory(scratch); }

  std::unique_ptr<Process> start(const std::string& name, const DiskFault& fault, const Words& flags) const {
    return std::make_unique<Process>(fault.launcher() + Words{binary} + run_words(name) + flags);
  }

  Ending run_with(const std::string& name, const DiskFault& fault, const Words& flags) const {
    return start(name, fault, flags)->wait();
  }

  const std::filesystem::path scratch = folder / "scratch";
  /// So that even a small run has several blocks and a spilled store.
  const Words tight = least + Words{"--max-cpu-slices", "1"};
  const Words resume{"--resume"};
  const Words scratch_elsewhere{"--reslice-dir", scratch};
};

}  // namespace sinoflow::testing
