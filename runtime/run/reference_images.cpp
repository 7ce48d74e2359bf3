#include "runtime/run/reference_images.hpp"

#include "runtime/plan/memory_model.hpp"

namespace sinoflow {

ReferenceImages::ReferenceImages(const Surroundings& run, const Scan& scan) : plan_(run.plan.references) {
  if (plan_.last_use.empty()) return;
  const Pair& means = versions_.emplace_back(allocate(run.budget));
  scan.average_references(means.dark.as<float>(), means.flat.as<float>(), run.budget, run.workers);
  for (std::size_t version = 0; version < plan_.filters.size(); ++version) {
    versions_.push_back(filtered(run, plan_.filters[version], versions_[version]));
    if (!plan_.last_use[version]) versions_[version] = {};
  }
}

ReferenceImages::Pair ReferenceImages::allocate(MemoryBudget& budget) const {
  return {Buffer(budget, "darks and flats", plan_.image.bytes()),
          Buffer(budget, "darks and flats", plan_.image.bytes())};
}

ReferenceImages::Pair ReferenceImages::filtered(const Surroundings& run, std::size_t filter,
                                                const Pair& images) const {
  const TracedStep& step = run.plan.trace[filter];
  const Buffer scratch(run.budget, "scratch",
                       reference_filter_footprint(plan_, step).scratch(run.workers.count()));
  LiveMethod method(run, filter, plan_.input_of(step), 1, scratch.bytes(), {});
  const auto block = [&](const Buffer& image) {
    return Block::at(image.data(), plan_.image, Pattern::projection, {0, 1});
  };
  Pair result = allocate(run.budget);
  method.run(block(images.dark), block(result.dark));
  method.run(block(images.flat), block(result.flat));
  return result;
}

References ReferenceImages::seen_by(const TracedStep& step) const {
  if (!step.needs.uses_references) return {};
  const Pair& images = versions_[step.reference_version];
  return {images.dark.as<const float>(), images.flat.as<const float>()};
}

void ReferenceImages::release_after(std::size_t section) {
  for (std::size_t version = 0; version < versions_.size(); ++version) {
    if (plan_.last_use[version] == section) versions_[version] = {};
  }
}

}  // namespace sinoflow
