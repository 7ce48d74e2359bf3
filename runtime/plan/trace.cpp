#include "runtime/plan/trace.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sinoflow::inline runtime {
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

[[noreturn]] void refuse_slices() {
  throw Error("it needs projections, but the data are slices of a volume",
              "Reconstruct once, and from projections. 'sinoflow export' writes a saved volume again.");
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

Acquisition acquisition_after(const Needs& needs, const Volume& input) {
  if (needs.sets_acquisition) return needs.output.acquisition;
  Acquisition acquisition = input.acquisition;
  if (needs.effect == Effect::observes) return acquisition;
  const bool is_resized =
      needs.output.shape.columns != input.shape.columns || needs.output.shape.rows != input.shape.rows;
  if (is_resized) acquisition.pixel_size.reset();
  if (is_resized || needs.moves_pixels) acquisition.axis.reset();
  return acquisition;
}

}  // namespace

Range branches_of(const Trace& trace) {
  const auto is_branch = [](const TracedStep& step) { return step.kept_row.has_value(); };
  const auto first = static_cast<std::size_t>(std::ranges::find_if(trace, is_branch) - trace.begin());
  return {first, first + std::ranges::count_if(trace, is_branch)};
}

Quantity quantity_after(const Needs& needs, const Quantity& input) {
  return needs.keeps_quantity || needs.effect == Effect::observes ? input : needs.quantity;
}

TracedStep trace_step(const Step& step, Volume input, bool has_device) {
  if (step.axis) input.acquisition.axis = step.axis;
  TracedStep traced{.step = &step, .method = instantiate(step), .input = input};
  traced.kind = kind_of(*traced.method);
  on_behalf_of(step, [&] {
    if (input.is_reconstructed && step.entry->about.is_reconstruction) refuse_slices();
    traced.needs = traced.method->plan(input);
    if (input.is_reconstructed && traced.needs.uses_references) refuse_slices();
    const Acquisition acquisition = acquisition_after(traced.needs, input);
    if (!traced.changes_data()) traced.needs.output = input;
    traced.needs.output.acquisition = acquisition;
    check_size(traced.output().shape);
  });
  if (has_device) traced.device_method = device_version(*traced.method, step);
  traced.needs.output.auto_axis = step.entry->about.sets_auto_axis.value_or(input.auto_axis);
  traced.needs.output.quantity = quantity_after(traced.needs, input.quantity);
  traced.needs.output.is_reconstructed = input.is_reconstructed || step.entry->about.is_reconstruction;
  traced.needs.output.excerpt = input.excerpt;
  traced.needs.output.flat_runs = input.flat_runs;
  traced.needs.output.exposure_ratio = input.exposure_ratio;
  traced.needs.output.is_logarithmic = input.is_logarithmic || traced.needs.takes_logarithm;
  traced.is_cleaned =
      traced.changes_data() && traced.output().dtype == DType::f32 && !traced.needs.keeps_finite;
  return traced;
}

Trace trace_pipeline(const Pipeline& pipeline, const Volume& scan, bool has_device) {
  Trace trace;
  for (const Step& step : pipeline.steps)
    trace.push_back(trace_step(step, trace.empty() ? scan : trace.back().output(), has_device));
  return trace;
}

}  // namespace sinoflow::inline runtime
