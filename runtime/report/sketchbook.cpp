#include "runtime/report/sketchbook.hpp"

#include "runtime/run/section_outputs.hpp"

namespace sinoflow {
namespace {

class SketchedSource : public Source {
 public:
  SketchedSource(std::unique_ptr<Source> source, std::span<Sketch> sketches)
      : source_(std::move(source)), sketches_(sketches) {}

  void read(const Block& block) override {
    source_->read(block);
    for (Sketch& sketch : sketches_) sketch.take(block);
  }

  void release_before(std::size_t slice) override { source_->release_before(slice); }

 private:
  std::unique_ptr<Source> source_;
  std::span<Sketch> sketches_;
};

/// The middle; but where only probes read the scan, a slice that they read.
Crossing crossing_in_scan(const Plan& plan) {
  Crossing crossing = Crossing::middle_of(plan.scan.volume.shape);
  const SectionPlan& first = plan.sections.front();
  if (first.pass) return crossing;
  for (const PassPlan& probe : first.probes) {
    const Range run = probe.runs.front();
    (probe.pattern == Pattern::sinogram ? crossing.row : crossing.angle) = run.begin + run.size() / 2;
  }
  return crossing;
}

}  // namespace

Sketchbook::Sketchbook(const Plan& plan) : budget_(sketch_bytes(plan)), site_(result_site(plan)) {
  // A probe may read the scan in the other pattern than the pass does.
  for (const SketchKind kind : scan_sketch_kinds)
    of_scan_.emplace_back(kind, plan.scan.volume.shape, crossing_in_scan(plan), std::nullopt, budget_);
  if (!site_) return;
  const Shape& shape = site_->volume->shape;
  const Pattern pattern = plan.sections[site_->section].pattern;
  for (const SketchKind kind : result_sketch_kinds)
    of_result_.emplace_back(kind, shape, Crossing::middle_of(shape), pattern, budget_);
}

std::unique_ptr<Source> Sketchbook::watching(std::unique_ptr<Source> scan) {
  return std::make_unique<SketchedSource>(std::move(scan), of_scan_);
}

void Sketchbook::see(std::size_t section, const std::optional<Output>& output, const ConstBlock& block) {
  if (!site_ || site_->section != section || site_->output != output) return;
  for (Sketch& sketch : of_result_) sketch.take(block);
}

void Sketchbook::finish(const Surroundings& run, Storage& storage, const Inheritance& inheritance) {
  if (site_ && run.team.leads()) sketch_inherited_slice(*site_, run, storage, inheritance);
  for (std::vector<Sketch>* sketches : {&of_scan_, &of_result_}) {
    for (Sketch& sketch : *sketches) run.team.unite(sketch.bytes());
  }
}

void Sketchbook::sketch_inherited_slice(const SketchSite& site, const Surroundings& run, Storage& storage,
                                        const Inheritance& inheritance) {
  if (!run.plan.trace[site.step].step->saved_as) return;
  const SectionPlan& section = run.plan.sections[site.section];
  const Output saved{Output::Kind::saved, site.step};
  const Inheritance::Result& inherited = inheritance.of(saved.name(run.plan.trace));
  const std::size_t middle = site.volume->shape.slices(section.pattern) / 2;
  const Range slices{middle, middle + 1};
  const Bytes size = site.volume->slice_stride(section.pattern);
  const Bytes needed =
      Buffer::cost(size) + run.plan.saving_bytes(*site.volume, section.pattern) + inherited.reading_bytes;
  if (!inherited.slices.contains(slices) || run.budget.leased() + needed > run.budget.limit()) return;
  const Buffer memory(run.budget, "reading ring", size);
  const Block block = Block::at(memory.data(), *site.volume, section.pattern, slices);
  try {
    storage.read(product_of(run, section, saved), run.budget)->read(block);
    for (Sketch& sketch : of_result_) sketch.take(block);
  } catch (const Error& error) {
    run.journal.warn("the report has no middle slice: " + error.cause());
  }
}

}  // namespace sinoflow
