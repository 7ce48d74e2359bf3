#include "engine/job/thumbnail_plan.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/buffer.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::size_t longest_thumbnail_side = 384;
constexpr double most_scattered_voxels = 65'536;
constexpr std::size_t most_scattered_rows = 32;

Bytes bytes_of_thumbnails(std::span<const ThumbnailKind> kinds, const Shape& volume) {
  Bytes total = 0;
  for (const ThumbnailKind kind : kinds)
    total += Buffer::cost(thumbnail_shape(kind, volume).voxels() * sizeof(float));
  return total;
}

}  // namespace

Shape thumbnail_shape(ThumbnailKind kind, const Shape& volume) {
  if (kind == ThumbnailKind::scatter) {
    const std::size_t rows = std::clamp<std::size_t>(volume.rows, 1, most_scattered_rows);
    const auto side = static_cast<std::size_t>(std::sqrt(most_scattered_voxels / static_cast<double>(rows)));
    return {std::min(volume.angles, side), rows, std::min(volume.columns, side)};
  }
  const auto points = [kind](ThumbnailKind across, std::size_t length) {
    return kind == across ? 1 : std::min(length, longest_thumbnail_side);
  };
  return {points(ThumbnailKind::middle_angle, volume.angles), points(ThumbnailKind::middle_row, volume.rows),
          points(ThumbnailKind::middle_column, volume.columns)};
}

Shape crops_shape(const Shape& volume) {
  const bool one_shows_all = std::max(volume.angles, volume.columns) <= longest_thumbnail_side;
  return {std::min(volume.angles, longest_thumbnail_side), one_shows_all ? 1U : 2U,
          std::min(volume.columns, longest_thumbnail_side)};
}

std::optional<ThumbnailSite> result_site(const Plan& plan) {
  std::optional<ThumbnailSite> last;
  std::optional<ThumbnailSite> last_reconstruction;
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

Bytes thumbnail_bytes(const Plan& plan) {
  const std::optional<ThumbnailSite> site = result_site(plan);
  Bytes total = bytes_of_thumbnails(scan_thumbnail_kinds, plan.scan.volume.shape);
  if (!site) return total;
  const Volume& result = *site->volume;
  total += bytes_of_thumbnails(result_thumbnail_kinds, result.shape);
  if (result.is_reconstructed) total += Buffer::cost(crops_shape(result.shape).voxels() * sizeof(float));
  return total;
}

}  // namespace sinoflow::engine
