#include "stores/results/snapshot.hpp"

#include <fmt/format.h>

#include <fstream>

#include "formats/images/contrast.hpp"
#include "formats/images/jpeg_encoder.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/pipeline/pipeline.hpp"
#include "runtime/plan/sections.hpp"

namespace sinoflow::stores {
namespace {

constexpr int quality = 90;

class SnapshotSink : public Sink {
 public:
  SnapshotSink(Draft draft, std::size_t slice, MemoryBudget& budget)
      : draft_(std::move(draft)), slice_(slice), budget_(budget) {}

  void write(const ConstBlock& block) override {
    if (!block.slices.contains(slice_)) return;
    Image image{.height = block.lines, .width = block.columns};
    const Buffer samples(budget_, owners::io_staging, most_contrast_samples * sizeof(float));
    const Buffer grey(budget_, owners::io_staging, image.bytes());
    const Lease encoder = budget_.lease(owners::io_staging, jpeg_cost(image).memory);
    const Image slice{block.slice(slice_).data(), block.dtype, block.lines, block.columns};
    stretch_to_grey(slice, percentile_contrast(slice, samples.as<float>()), grey.as<std::uint8_t>());
    image.pixels = grey.data();
    std::ofstream file(draft_.path, std::ios::binary);
    encode_jpeg(image, quality, [&](std::span<const std::byte> bytes) {
      file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    });
    file.close();
    if (!file) fail_to_write(draft_.final_path);
  }

  void finish() override {}

 private:
  Draft draft_;
  std::size_t slice_;
  MemoryBudget& budget_;
};

class Snapshot : public Exporter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add("name", name_, "The file, within the run folder.");
    parameters.add("by_sinogram", by_sinogram_, "The pattern of its section.");
  }

  Needs plan(const Volume& input) override {
    const Pattern pattern = by_sinogram_ ? Pattern::sinogram : Pattern::projection;
    image_ = {.height = input.shape.lines(pattern), .width = input.shape.columns};
    slice_ = input.shape.slices(pattern) / 2;
    if (!jpeg_cost(image_).possible) {
      throw Error(fmt::format("a slice of {} x {} is too large for a JPEG", image_.height, image_.width),
                  "Leave --save-snapshots out.");
    }
    return {.input = input.dtype, .output = input, .pattern = pattern, .effect = Effect::observes};
  }

  Export describe() const override {
    const EncodingCost cost = jpeg_cost(image_);
    return {
        name_,
        cost.file,
        {Buffer::cost(most_contrast_samples * sizeof(float)) + Buffer::cost(image_.bytes()) + cost.memory}};
  }

  void lay_out(const Draft& /*draft*/) const override {}

  std::unique_ptr<Sink> open(const Draft& draft, MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<SnapshotSink>(draft, slice_, budget);
  }

  void visit_files(const std::filesystem::path& root, Range slices, PathVisitor visit) const override {
    if (slices.contains(slice_)) visit(root);
  }

 private:
  std::string name_;
  bool by_sinogram_ = false;
  Image image_;
  std::size_t slice_ = 0;
};

}  // namespace

void add_snapshots(Pipeline& pipeline, const ScanLayout& scan) {
  // In no registry, so that no pipeline can name it.
  static const MethodEntry entry{{.names = {{"sinoflow.io", "snapshot"}}},
                                 [] { return std::make_unique<Snapshot>(); }};
  std::map<std::size_t, Step, std::greater<>> by_place;
  const Trace trace = trace_pipeline(pipeline, scan.volume, false);
  const std::vector<SectionOutline> sections = cut_into_sections(trace, scan);
  for (std::size_t number = 0; number < sections.size(); ++number) {
    const SectionOutline& section = sections[number];
    for (std::size_t index = section.steps.begin; section.has_pass && index < section.steps.end; ++index) {
      if (!trace[index].changes_data() && trace[index].kind != StepKind::exporter) continue;
      const Step& last = pipeline.steps[index];
      by_place[section.steps.end] = {
          .entry = &entry,
          .name = entry.about.names.front(),
          .id = last.id + ".snapshot",
          .where = last.where,
          .arguments = {{"name",
                         fmt::format("pipeline_stages_snapshots/0{}{}.jpeg", number, last.name.method)},
                        {"by_sinogram", section.pattern == Pattern::sinogram}},
          .implicit = true};
    }
  }
  for (auto& [place, step] : by_place) insert_step(pipeline, place, std::move(step));
}

}  // namespace sinoflow::stores
