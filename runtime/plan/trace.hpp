#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/method/exporter.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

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
  /// How many earlier steps have filtered the dark and the flat. A sweep counts as one.
  std::size_t reference_version = 0;
  /// Of a swept step: the row of its output that later steps see.
  std::size_t kept_row = 0;

  const Volume& output() const { return needs.output; }
  bool changes_data() const { return needs.effect != Effect::observes; }
  bool gives_answer() const { return !changes_data() && !step->entry->about.side_outputs.empty(); }
  bool runs_in(Pattern pattern) const { return needs.pattern.value_or(pattern) == pattern; }
  bool sees_same_references(const TracedStep& as) const {
    return reference_version == as.reference_version && needs.averaging == as.needs.averaging;
  }
  const Exporter& exporter() const { return dynamic_cast<const Exporter&>(*method); }
};

/// One entry for each step of the pipeline.
using Trace = std::vector<TracedStep>;

/// Empty, at the end, where there is no sweep.
Range swept_steps(const Trace& trace);

/// What the output of a step with these needs measures.
Quantity quantity_after(const Needs& needs, const Quantity& input);

/// Plans each step in turn on the output of the one before. Throws what the methods refuse.
Trace trace_pipeline(const Pipeline& pipeline, const Volume& scan, bool has_device);

}  // namespace sinoflow
