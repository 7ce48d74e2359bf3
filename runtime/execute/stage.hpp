#pragma once

#include <memory>

#include "runtime/device/value_counts.hpp"
#include "runtime/execute/reference_images.hpp"

namespace sinoflow::inline runtime {

/// The work of one link in a pass's chain.
class Stage {
 public:
  virtual ~Stage() = default;

  /// `input` holds the slices of `output` and their halo. For a stage in place, the two are the same. An
  /// observer's output has no memory.
  virtual void run(const Block& input, const Block& output) = 0;

  /// After the last slice.
  virtual void finish() {}
};

/// What the stages of one pass share.
struct StageSetting {
  RunContext run;
  Pattern pattern;
  const ReferenceImages& references;
  std::span<std::byte> scratch;
  /// What the pass is making at the time. Any other slices are a halo, and must not be counted or written.
  const Range& own;
};

/// Takes each line through a run of operations while it is in the cache, so that they share one pass over
/// memory.
std::unique_ptr<Stage> make_line_stage(const StagePlan& plan, const StageSetting& setting);

/// Warns of NaN and zeros in a step's output, of which this rank has seen `values`, and throws Error
/// if it is mostly NaN. All ranks call it.
void check_cleaned_values(const RunContext& run, std::size_t step, ValueCounts value_counts,
                          std::size_t values);

}  // namespace sinoflow::inline runtime
