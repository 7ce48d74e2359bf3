#include "engine/report/thumbnails.hpp"

#include "runtime/execute/section_outputs.hpp"

namespace sinoflow::engine {
namespace {

class ObservedSource : public Source {
 public:
  ObservedSource(std::unique_ptr<Source> source, std::span<Thumbnail> thumbnails)
      : source_(std::move(source)), thumbnails_(thumbnails) {}

  void read(const Block& block) override {
    source_->read(block);
    for (Thumbnail& thumbnail : thumbnails_) thumbnail.take(block);
  }

  void release_before(std::size_t slice) override { source_->release_before(slice); }

 private:
  std::unique_ptr<Source> source_;
  std::span<Thumbnail> thumbnails_;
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

Thumbnails::Thumbnails(const Plan& plan) : budget_(thumbnail_bytes(plan)), site_(result_site(plan)) {
  // A probe may read the scan in the other pattern than the pass does.
  for (const ThumbnailKind kind : scan_thumbnail_kinds)
    of_scan_.emplace_back(kind, plan.scan.volume.shape, crossing_in_scan(plan), std::nullopt, budget_);
  if (!site_) return;
  const Shape& shape = site_->volume->shape;
  const Pattern pattern = plan.sections[site_->section].pattern;
  for (const ThumbnailKind kind : result_thumbnail_kinds)
    of_result_.emplace_back(kind, shape, Crossing::middle_of(shape), pattern, budget_);
  if (site_->volume->is_reconstructed) crops_.emplace(shape, budget_);
}

std::unique_ptr<Source> Thumbnails::observe_scan(std::unique_ptr<Source> scan) {
  return std::make_unique<ObservedSource>(std::move(scan), of_scan_);
}

void Thumbnails::observe_block(std::size_t section, const std::optional<Output>& output,
                               const ConstBlock& block) {
  if (site_ && site_->section == section && site_->output == output) take_result(block);
}

void Thumbnails::finish(const RunContext& run, ResultStorage& results, const ResumedWork& resumed) {
  if (site_ && run.communicator.is_root()) read_resumed_slice(*site_, run, results, resumed);
  for (std::vector<Thumbnail>* thumbnails : {&of_scan_, &of_result_}) {
    for (Thumbnail& thumbnail : *thumbnails) run.communicator.all_reduce_or(thumbnail.bytes());
  }
  if (!crops_) return;
  for (const std::span<std::byte> bytes : crops_->bytes()) run.communicator.all_reduce_or(bytes);
}

void Thumbnails::take_result(const ConstBlock& block) {
  for (Thumbnail& thumbnail : of_result_) thumbnail.take(block);
  if (crops_) crops_->take(block);
}

void Thumbnails::read_resumed_slice(const ThumbnailSite& site, const RunContext& run, ResultStorage& results,
                                    const ResumedWork& resumed) {
  if (!run.plan.trace[site.step].step->saved_as) return;
  const SectionPlan& section = run.plan.sections[site.section];
  const Output saved{Output::Kind::saved, site.step};
  const ResumedWork::Result& kept = resumed.of(saved.name(run.plan.trace));
  const std::size_t middle = site.volume->shape.slices(section.pattern) / 2;
  const Range slices{middle, middle + 1};
  const Bytes size = site.volume->slice_stride(section.pattern);
  const Bytes needed = Buffer::cost(size) +
                       run.plan.saving_bytes(*site.volume, section.pattern, run.plan.io_limits()) +
                       kept.reading_bytes;
  if (!kept.slices.contains(slices) || run.budget.leased() + needed > run.budget.limit()) return;
  const Buffer memory(run.budget, owners::blocks, size);
  const Block block = Block::at(memory.data(), *site.volume, section.pattern, slices);
  try {
    results.read(product_of(run, section, saved), run.budget)->read(block);
    take_result(block);
  } catch (const Error& error) {
    run.observer.warn("the report has no middle slice: " + error.cause());
  }
}

}  // namespace sinoflow::engine
