#include "engine/sweep/sweep_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace sinoflow::engine {
namespace {

/// The values must give rows that make up one volume, in one section.
void check_like_first_value(std::span<const TracedStep> values) {
  const TracedStep& first = values.front();
  const TracedStep& last = values.back();
  const bool shares_pattern = last.needs.pattern == first.needs.pattern;
  if (shares_pattern && last.output().shape == first.output().shape &&
      last.output().dtype == first.output().dtype)
    return;
  const Sweep& sweep = *sweep_of(*first.step);
  throw ParameterError(sweep.parameter,
                       fmt::format("cannot be swept over {} and {}, which {}", sweep.values.front().to_yaml(),
                                   sweep.values[values.size() - 1].to_yaml(),
                                   shares_pattern ? "give data of different shapes or types"
                                                  : "slice the data in different ways"),
                       "Run once for each.");
}

/// Past a sweep, the neighbours of a row are the same row with other values.
void check_rows_stay_apart(const Trace& trace) {
  for (const TracedStep& step : std::span(trace).subspan(branches_of(trace).end)) {
    const Needs& needs = step.needs;
    const bool couples_rows = needs.pattern == Pattern::projection || needs.halo.sinogram > 0;
    if (!step.changes_data() || !couples_rows) continue;
    throw Error(fmt::format("{}{} works across rows, so after a swept step it would mix the values' images",
                            step.step->where.prefix(), step.step->name.method),
                "Remove it or move it in front of that step; or run once for each value, on a few rows.");
  }
}

}  // namespace

Trace trace_with_sweep(const Pipeline& pipeline, const Volume& scan, bool has_device) {
  Trace trace;
  Volume volume = scan;
  std::size_t count = 0;
  for (const Step& step : pipeline.steps) {
    TracedStep& traced = trace.emplace_back(trace_step(step, volume, has_device));
    if (!is_swept(step)) {
      volume = traced.output();
      continue;
    }
    const std::size_t row = traced.output().rows_in_preview() / 2 - traced.output().row_in_preview(0);
    traced.kept_row = row;
    const std::span<TracedStep> values = std::span(trace).last(++count);
    on_behalf_of(step, [&] { check_like_first_value(values); });
    if (count < sweep_of(step)->values.size()) continue;

    const bool has_sound_value =
        std::ranges::any_of(values, [](const TracedStep& value) { return !value.needs.objection; });
    for (TracedStep& value : values) value.is_trial = has_sound_value;
    volume = traced.output();
    volume.excerpt = {volume.rows_in_preview(), volume.row_in_preview(row), true};
    volume.origin.row += row * volume.binning.factor;
    volume.shape.rows = count;
  }
  check_rows_stay_apart(trace);
  return trace;
}

const Sweep* sweep_of(const Plan& plan) {
  const Range values = branches_of(plan.trace);
  return values.empty() ? nullptr : sweep_of(*plan.trace[values.begin].step);
}

}  // namespace sinoflow::engine
