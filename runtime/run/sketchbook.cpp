#include "runtime/run/sketchbook.hpp"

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

void Sketchbook::offer(std::size_t section, const std::optional<Output>& output, const ConstBlock& block) {
  if (!site_ || site_->section != section || site_->output != output) return;
  for (Sketch& sketch : of_result_) sketch.take(block);
}

void Sketchbook::unite(Team& team) {
  for (std::vector<Sketch>* sketches : {&of_scan_, &of_result_}) {
    for (Sketch& sketch : *sketches) team.unite(sketch.bytes());
  }
}

}  // namespace sinoflow
