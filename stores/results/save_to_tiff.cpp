#include <fmt/format.h>

#include <fstream>

#include "formats/storage/bulk_file.hpp"
#include "formats/storage/streamed_file.hpp"
#include "formats/tiff/pages.hpp"
#include "formats/tiff/plain_stack.hpp"
#include "runtime/method/registry.hpp"
#include "stores/results/folder_exporter.hpp"

namespace sinoflow::stores {
namespace {

class StackSink : public Sink {
 public:
  StackSink(const Draft& draft, tiff::PlainStack stack, Bytes page_bytes, MemoryBudget& budget)
      : stack_(std::move(stack)),
        file_(draft.path, draft.final_path, BulkFile::Use::result),
        mappings_(budget.lease(owners::io_staging, io::limits().mapped_bytes(page_bytes))) {
    file_.reserve();
  }

  void write(const ConstBlock& block) override {
    file_.write_runs(block.slices.size(), [&](std::size_t index) {
      return FileRun<const std::byte>{stack_.offset_of(block.slices.begin + index),
                                      block.slice(block.slices.begin + index)};
    });
  }

  void finish() override { file_.sync(); }

 private:
  tiff::PlainStack stack_;
  BulkFile file_;
  Lease mappings_;
};

class SaveToTiff : public Exporter {
 public:
  void declare(Parameters& parameters) override {
    parameters.add_custom("name", "text", name_, "The file's name; .tif is added where it is missing.",
                          [this](const Value& value) { return assign_export_name(name_, value); });
    parameters
        .add("axis", axis_,
             "The axis along which the pages lie: 0 for projections, 1 for sinograms and slices.")
        .one_of({0, 1, "auto"});
  }

  void check() const override { check_plain_name(name_); }

  Needs plan(const Volume& input) override {
    const Pattern pattern = axis_.resolve(input.auto_axis) == 0 ? Pattern::projection : Pattern::sinogram;
    page_ = {.dtype = input.dtype, .height = input.shape.lines(pattern), .width = input.shape.columns};
    pages_ = input.shape.slices(pattern);
    if (pages_ > tiff::most_pages)
      throw Error(fmt::format("it would have {} pages, but the limit is {}", pages_, tiff::most_pages));
    stack_ = {page_, pages_, tiff::PageLabels::of(input, pattern, pages_)};
    return {.input = input.dtype, .output = input, .pattern = pattern, .effect = Effect::observes};
  }

  Export describe() const override {
    return {.name = name_.ends_with(".tif") || name_.ends_with(".tiff") ? name_ : name_ + ".tif",
            .disk = round_up(stack_.offset_of(pages_), io_alignment),
            .first_slice_at = stack_.offset_of(0)};
  }

  void lay_out(const Draft& draft) const override {
    std::ofstream(draft.path, std::ios::app).close();
    std::fstream file(draft.path, std::ios::binary | std::ios::in | std::ios::out);
    stack_.write_directories(file);
    if (!file.flush()) fail_to_write(draft.final_path);
    std::error_code error;
    std::filesystem::resize_file(draft.path, stack_.offset_of(pages_), error);
    check_written(error, draft.final_path);
  }

  std::unique_ptr<Sink> open(const Draft& draft, MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<StackSink>(draft, stack_, page_.bytes(), budget);
  }

  void visit_files(const std::filesystem::path& root, Range /*slices*/, PathVisitor visit) const override {
    visit(root);
  }

 private:
  std::string name_ = "volume";
  AxisChoice axis_;
  /// Without pixels.
  Image page_;
  std::size_t pages_ = 0;
  tiff::PlainStack stack_;
};

const Registration<SaveToTiff> save_to_tiff({
    .names = {{"sinoflow.io", "save_to_tiff"}},
    .summary = "Write the volume as one TIFF stack, unscaled and in the type that it has.",
});

}  // namespace
}  // namespace sinoflow::stores
