#pragma once

#include <span>

#include "runtime/pipeline/pipeline.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow {

/// Each value is a step with a plan of its own, and an image for someone to look at.
inline constexpr std::size_t max_sweep_values = 500;

/// Finds the one swept parameter of a pipeline.
class SweepReader {
 public:
  /// `tags` are the places of `!Sweep` and `!SweepRange`. JSON has none, so there a list or a range in place
  /// of a single value stands for a sweep.
  SweepReader(std::vector<Location> tags, bool is_json) : tags_(std::move(tags)), is_json_(is_json) {}

  /// Refuses a sweep at any depth of `value`.
  void expect_none(const Value& value) const;

  /// The step once for each value, or nothing where it is not swept. Throws Error.
  std::vector<WrittenStep> spread(const WrittenStep& written, const MethodEntry& entry);

  const std::optional<Sweep>& sweep() const { return sweep_; }

 private:
  bool is_tagged(const Value& value) const;

  std::vector<Location> tags_;
  bool is_json_;
  std::optional<Sweep> sweep_;
  Location where_;
};

/// Whether a sweep writes images of what `step` makes, if it is the swept one or comes later.
bool is_shown_by_sweep(const Step& step);

/// Takes out the saving, and the steps that no image of the sweep depends on.
void trim_for_sweep(Pipeline& pipeline);

}  // namespace sinoflow
