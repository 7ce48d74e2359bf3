#include "runtime/plan/sketch_plan.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/buffer.hpp"

namespace sinoflow {
namespace {

constexpr std::size_t longest_sketch_side = 384;
constexpr double most_scattered_voxels = 65'536;
constexpr std::size_t most_scattered_rows = 32;

Bytes bytes_of_sketches(std::span<const SketchKind> kinds, const Shape& volume) {
  Bytes total = 0;
  for (const SketchKind kind : kinds)
    total += Buffer::cost(sketch_shape(kind, volume).voxels() * sizeof(float));
  return total;
}

}  // namespace

Shape sketch_shape(SketchKind kind, const Shape& volume) {
  if (kind == SketchKind::scatter) {
    const std::size_t rows = std::clamp<std::size_t>(volume.rows, 1, most_scattered_rows);
    const auto side = static_cast<std::size_t>(std::sqrt(most_scattered_voxels / static_cast<double>(rows)));
    return {std::min(volume.angles, side), rows, std::min(volume.columns, side)};
  }
  const auto points = [kind](SketchKind across, std::size_t length) {
    return kind == across ? 1 : std::min(length, longest_sketch_side);
  };
  return {points(SketchKind::middle_angle, volume.angles), points(SketchKind::middle_row, volume.rows),
          points(SketchKind::middle_column, volume.columns)};
}

std::optional<SketchSite> result_site(const Plan& plan) {
  std::optional<SketchSite> last;
  std::optional<SketchSite> last_reconstruction;
  const auto consider = [&](std::size_t section, std::optional<Output> output, std::size_t steps_done,
                            const Volume& volume) {
    while (steps_done > 0 && !plan.trace[steps_done - 1].changes_data()) --steps_done;
    if (steps_done == 0) return;
    last = {section, output, steps_done - 1, &volume};
    if (volume.is_reconstructed && volume.dtype == DType::f32) last_reconstruction = last;
  };
  for (std::size_t index = 0; index < plan.sections.size(); ++index) {
    const SectionPlan& section = plan.sections[index];
    if (!section.pass) continue;
    for (const StagePlan& stage : section.pass->stages) {
      if (stage.kind == StagePlan::Kind::output)
        consider(index, stage.written, stage.written.step + 1, stage.output);
    }
    consider(index, std::nullopt, section.steps.end, section.pass->stages.back().output);
  }
  return last_reconstruction ? last_reconstruction : last;
}

Bytes sketch_bytes(const Plan& plan) {
  const std::optional<SketchSite> site = result_site(plan);
  return bytes_of_sketches(scan_sketch_kinds, plan.scan.volume.shape) +
         (site ? bytes_of_sketches(result_sketch_kinds, site->volume->shape) : 0);
}

}  // namespace sinoflow
