#pragma once

#include <vector>

#include "runtime/execute/resumed_work.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// Slices that a pass makes in one go.
struct SliceRun {
  Range slices;
  /// They enter the pass from a saved result, and the stages before that are skipped.
  bool is_replayed = false;
};

/// What is left to do of a section. All but `slice_runs` are the same on all ranks.
struct SectionWork {
  /// Indices into the section's probes.
  std::vector<std::size_t> probes;
  /// Of this rank, ascending.
  std::vector<SliceRun> slice_runs;
  /// The stage that writes the saved result from which slices are replayed.
  std::size_t replay_stage = 0;
  /// Over all ranks: the slices that the pass makes, and those that it does not have to compute.
  std::size_t slices = 0;
  std::size_t resumed_slices = 0;
  bool fills_store = false;
  /// It needs the scan, or the output of the section before.
  bool reads_input = false;
  /// That is a store which an earlier attempt has left on disk.
  bool reads_old_store = false;

  bool runs_methods() const { return !probes.empty() || slices > 0; }
};

/// Whether every rank finds the slices that it wants among the old stores that a section has filled.
using OldStoreTest = FunctionRef<bool(std::size_t section, const SliceSet& wanted)>;

/// The least work that completes a run. That is all of it where nothing is resumed.
std::vector<SectionWork> remaining_work(const Plan& plan, const ResumedWork& resumed, std::size_t rank,
                                        OldStoreTest has_old_store);

/// What may be leased to read the old store of `section`.
Bytes room_for_old_store(const Plan& plan, std::size_t section);

}  // namespace sinoflow::inline runtime
