#include "runtime/plan/trace.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sinoflow {
namespace {

// A thousand times the largest scans, and far enough from 2^64 for sums of sizes not to overflow.
constexpr double most_voxels = 1e15;

StepKind kind_of(const Method& method) {
  if (dynamic_cast<const LineMethod*>(&method) != nullptr) return StepKind::line;
  return dynamic_cast<const Exporter*>(&method) != nullptr ? StepKind::exporter : StepKind::block;
}

void check_size(const Shape& shape) {
  const double voxels = static_cast<double>(shape.angles) * static_cast<double>(shape.rows) *
                        static_cast<double>(shape.columns);
  if (voxels >= 1 && voxels <= most_voxels) return;
  throw Error(fmt::format("its output would be {} x {} x {}", shape.angles, shape.rows, shape.columns),
              "Check the parameters that set its size.");
}

std::unique_ptr<DeviceMethod> device_version(const Method& method, const Step& step) {
  try {
    std::unique_ptr<DeviceMethod> version = method.on_device();
    // A footprint may have to ask the device. If that fails, let it be here, where the method is known.
    if (version) version->footprint(1);
    return version;
  } catch (const DeviceError& error) {
    throw DeviceError(step.name.method + ": " + error.what());
  }
}

/// The values of a sweep must give rows that make up one volume, in one section.
void check_like_first_value(const TracedStep& step, const TracedStep& first, const Sweep& sweep,
                            std::size_t value) {
  const bool shares_pattern = step.needs.pattern == first.needs.pattern;
  if (shares_pattern && step.output().shape == first.output().shape &&
      step.output().dtype == first.output().dtype) {
    return;
  }
  throw ParameterError(sweep.parameter,
                       fmt::format("cannot be swept over {} and {}, which {}", sweep.values.front().to_yaml(),
                                   sweep.values[value].to_yaml(),
                                   shares_pattern ? "give data of different shapes or types"
                                                  : "slice the data in different ways"),
                       "Run once for each.");
}

/// The middle one of the preview.
std::size_t row_to_keep(const Volume& output) {
  return output.rows_in_preview() / 2 - output.row_in_preview(0);
}

Volume kept_rows(const TracedStep& swept, std::size_t values) {
  Volume volume = swept.output();
  volume.excerpt = {volume.rows_in_preview(), volume.row_in_preview(swept.kept_row), true};
  volume.origin.row += swept.kept_row;
  volume.shape.rows = values;
  return volume;
}

}  // namespace

Range swept_steps(const Trace& trace) {
  const auto is_swept = [](const TracedStep& step) { return step.step->is_swept; };
  const auto first = std::ranges::find_if(trace, is_swept);
  const auto last = std::find_if_not(first, trace.end(), is_swept);
  return {static_cast<std::size_t>(first - trace.begin()), static_cast<std::size_t>(last - trace.begin())};
}

Quantity quantity_after(const Needs& needs, const Quantity& input) {
  return needs.keeps_quantity || needs.effect == Effect::observes ? input : needs.quantity;
}

Trace trace_pipeline(const Pipeline& pipeline, const Volume& scan, bool has_device) {
  Trace trace;
  Volume volume = scan;
  std::size_t reference_version = 0;
  std::size_t values = 0;
  for (const Step& step : pipeline.steps) {
    TracedStep traced{.step = &step, .method = instantiate(step), .input = volume};
    traced.kind = kind_of(*traced.method);
    on_behalf_of(step, [&] {
      traced.needs = traced.method->plan(volume);
      if (!traced.changes_data()) traced.needs.output = volume;
      check_size(traced.output().shape);
    });
    if (has_device) traced.device_method = device_version(*traced.method, step);
    traced.needs.output.auto_axis = step.entry->about.sets_auto_axis.value_or(volume.auto_axis);
    traced.needs.output.quantity = quantity_after(traced.needs, volume.quantity);
    traced.needs.output.is_reconstructed = volume.is_reconstructed || step.entry->about.is_reconstruction;
    traced.needs.output.excerpt = volume.excerpt;
    traced.needs.output.flat_runs = volume.flat_runs;
    traced.needs.output.exposure_ratio = volume.exposure_ratio;
    traced.is_cleaned =
        traced.changes_data() && traced.output().dtype == DType::f32 && !traced.needs.keeps_finite;
    traced.reference_version = reference_version;
    if (step.is_swept) {
      traced.kept_row = row_to_keep(traced.output());
      const TracedStep& first = values == 0 ? traced : trace[trace.size() - values];
      on_behalf_of(step, [&] { check_like_first_value(traced, first, pipeline.sweep.value(), values); });
      ++values;
    }
    // Each value of a sweep starts from the same input.
    if (!step.is_swept || values == pipeline.sweep.value().values.size()) {
      if (traced.needs.filters_references || step.is_swept) ++reference_version;
      volume = step.is_swept ? kept_rows(traced, values) : traced.output();
    }
    trace.push_back(std::move(traced));
  }
  return trace;
}

}  // namespace sinoflow
