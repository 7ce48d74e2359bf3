#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/method/exporter.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::inline runtime {

enum class StepKind : std::uint8_t { block, line, exporter };

/// A step, with what it makes of the volume that reaches it.
struct TracedStep {
  /// Borrowed from the pipeline.
  const Step* step = nullptr;
  /// Planned but never started: it only gives footprints.
  std::unique_ptr<Method> method;
  /// The same for the device. Null where the job has none, or the method stays on the host.
  std::unique_ptr<DeviceMethod> device_method;
  StepKind kind = StepKind::block;
  Volume input;
  Needs needs;
  /// Its output may hold NaN or infinity, which the runtime makes 0.
  bool is_cleaned = false;
  /// Makes the step a branch. Branches stand together and read the same input, and the step after them gets a
  /// volume with this row of each one's output.
  std::optional<std::size_t> kept_row;
  /// An objection to it is only a warning.
  bool is_trial = false;

  const Volume& output() const { return needs.output; }
  bool changes_data() const { return needs.effect != Effect::observes; }
  bool gives_answer() const { return !changes_data() && !step->entry->about.side_outputs.empty(); }
  bool runs_in(Pattern pattern) const { return needs.pattern.value_or(pattern) == pattern; }
  const Exporter& exporter() const { return dynamic_cast<const Exporter&>(*method); }
};

/// One entry for each step of the pipeline.
using Trace = std::vector<TracedStep>;

/// Empty, at the end, where there are none.
Range branches_of(const Trace& trace);

/// What the output of a step with these needs measures.
Quantity quantity_after(const Needs& needs, const Quantity& input);

/// Plans a step on its input. Throws what the method refuses.
TracedStep trace_step(const Step& step, Volume input, bool has_device);

/// Plans each step in turn on the output of the one before.
Trace trace_pipeline(const Pipeline& pipeline, const Volume& scan, bool has_device);

}  // namespace sinoflow::inline runtime
