#include "runtime/execute/reference_images.hpp"

#include <algorithm>

#include "runtime/execute/live_method.hpp"
#include "runtime/plan/reference_plan.hpp"

namespace sinoflow::inline runtime {
namespace {

/// Hands `take` the number of each image, and what `step` makes of it.
void pass_images(const RunContext& run, std::size_t step, const Buffer& images,
                 FunctionRef<void(std::size_t, const Block&)> take) {
  const Volume image = reference_image(run.plan, step);
  const std::size_t count = images.size() / image.bytes();
  const auto at = [&](std::byte* memory) { return Block::at(memory, image, Pattern::projection, {0, 1}); };
  if (!run.plan.trace[step].needs.filters_references) {
    for (std::size_t index = 0; index < count; ++index)
      take(index, at(images.data() + index * image.bytes()));
    return;
  }
  const Buffer filtered(run.budget, owners::scratch, image.bytes());
  const Buffer scratch(run.budget, owners::scratch,
                       reference_filter_footprint(run.plan, step).scratch(run.workers.count()));
  LiveMethod method(run, step, image, 1, scratch.bytes(), {});
  for (std::size_t index = 0; index < count; ++index) {
    method.run(at(images.data() + index * image.bytes()), at(filtered.data()));
    take(index, at(filtered.data()));
  }
}

void filter_images(const RunContext& run, Range steps, const Buffer& images) {
  for (std::size_t step = steps.begin; step < steps.end; ++step) {
    if (!run.plan.trace[step].needs.filters_references) continue;
    pass_images(run, step, images, [&](std::size_t index, const Block& image) {
      std::ranges::copy(image.slice(0), images.data() + index * image.slice(0).size());
    });
  }
}

Buffer make_reference_set(const RunContext& run, const Scan& scan, const ReferenceSet& set) {
  const Plan& plan = run.plan;
  const std::size_t user = set.users.front();
  Buffer images(run.budget, owners::references, reference_bytes(plan, set, 0));
  const std::span<float> pixels = images.as<float>();
  scan.average_references(plan.trace[user].needs.averaging, pixels.first(pixels.size() / set.images),
                          pixels.subspan(pixels.size() / set.images), run.budget, run.workers);
  const Range branches = branches_of(plan.trace);
  filter_images(run, {0, std::min(user, branches.begin)}, images);
  if (user < branches.end) return images;

  Buffer kept(run.budget, owners::references, reference_bytes(plan, set, user));
  for (std::size_t step = branches.begin; step < branches.end; ++step) {
    pass_images(run, step, images, [&](std::size_t index, const Block& image) {
      std::copy_n(image.line(0, plan.trace[step].kept_row.value()), image.line_bytes(),
                  kept.data() + (index * branches.size() + step - branches.begin) * image.line_bytes());
    });
  }
  filter_images(run, {branches.end, user}, kept);
  return kept;
}

}  // namespace

ReferenceImages::ReferenceImages(const RunContext& run, const Scan& scan, std::size_t first)
    : plan_(run.plan) {
  for (const ReferenceSet& set : plan_.references)
    sets_.push_back(set.last_use < first ? Buffer() : make_reference_set(run, scan, set));
}

References ReferenceImages::seen_by(std::size_t step) const {
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const ReferenceSet& set = plan_.references[index];
    if (std::ranges::count(set.users, step) == 0) continue;
    const std::span<const float> pixels = sets_[index].as<const float>();
    return {pixels.first(pixels.size() / set.images), pixels.subspan(pixels.size() / set.images),
            plan_.scan.moments, plan_.scan.gains};
  }
  return {};
}

void ReferenceImages::release_after(std::size_t section) {
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    if (plan_.references[index].last_use == section) sets_[index] = {};
  }
}

}  // namespace sinoflow::inline runtime
