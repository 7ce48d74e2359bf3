#include "loaders/images/page_stack.hpp"

#include <algorithm>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/tiff/page_source.hpp"
#include "loaders/frames/gatherer.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::loaders {
namespace {

using tiff::Page;

class ChosenPages : public Frames {
 public:
  ChosenPages(std::shared_ptr<const tiff::Pages> stack, std::span<const std::size_t> frames, Crop crop)
      : stack_(std::move(stack)), frames_(frames.begin(), frames.end()), crop_(crop) {
    std::size_t tallest_piece = 1;
    for (const std::size_t frame : frames) {
      const Page& page = stack_->pages[frame];
      stack_->require(page);
      decoding_.coding = decoding_.coding.or_else(tiff::decoding_bytes(*stack_, page));
      if (page.run != 0) {
        gathering_ = std::max(gathering_, Gatherer::conversion_bytes(stored_type(page), crop.columns.size()));
      } else {
        layout_.stamps.push_back(page.directory * 0x9E3779B1U + page.stored_bytes);
        tallest_piece = std::max<std::size_t>(tallest_piece, page.piece_rows);
      }
    }
    layout_.shape = {frames.size(), crop.rows.size(), crop.columns.size()};
    layout_.dtype = stack_->sample.loaded();
    layout_.scattered.sinogram = true;
    layout_.metadata = stack_->table_bytes() + frames.size_bytes();
    layout_.staging = Gatherer::staging(gathering_) + Staging::for_each_task(decoding_.cost());
    layout_.granule.sinogram = std::min(tallest_piece, layout_.shape.rows);
    if (tallest_piece > 1) layout_.layers.sinogram = layers_of(crop.rows, tallest_piece);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(*this, budget, workers);
  }

 private:
  class Reader : public FrameReader {
   public:
    Reader(const ChosenPages& pages, MemoryBudget& budget, Workers& workers)
        : pages_(pages),
          workers_(workers.count()),
          gatherer_(budget, pages.gathering_),
          pool_(budget, pages.decoding_) {}

    void read(const FrameWindow& window) override {
      if (window.frames.empty() || window.rows.empty()) return;
      pages_.gather(window, gatherer_);
      if (pages_.decoding_.cost() == 0) return;
      // Where there are few frames, the workers share the strips of each.
      const std::size_t parts = divide_up(workers_, window.frames.size());
      pool_.for_each(window.frames.size() * parts, [&](std::size_t task, const Workspace& workspace) {
        pages_.decode(window, window.frames.begin + task / parts, task % parts, parts, workspace.scratch);
      });
    }

   private:
    const ChosenPages& pages_;
    std::size_t workers_;

    Gatherer gatherer_;
    ChunkPool pool_;
  };

  SampleType stored_type(const Page& page) const {
    return {stack_->sample.kind, stack_->sample.size, page.swapped};
  }

  void gather(const FrameWindow& window, Gatherer& gatherer) const {
    gatherer.clear();
    for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
      const Page& page = stack_->pages[frames_[frame]];
      if (page.run == 0) continue;
      gatherer.select(stack_->path_of(page), stored_type(page));
      for (std::size_t row = window.rows.begin; row < window.rows.end; ++row) {
        const std::size_t first = (crop_.rows.begin + row) * stack_->columns + crop_.columns.begin;
        gatherer.add(page.run + first * stack_->sample.size, crop_.columns.size(), window.line(frame, row));
      }
    }
    gatherer.flush();
  }

  void decode(const FrameWindow& window, std::size_t frame, std::size_t part, std::size_t parts,
              std::span<std::byte> scratch) const {
    const Page& page = stack_->pages[frames_[frame]];
    if (page.run != 0) return;
    const Range wanted{crop_.rows.begin + window.rows.begin, crop_.rows.begin + window.rows.end};
    const Range pieces{wanted.begin / page.piece_rows, divide_up(wanted.end, page.piece_rows)};
    const auto border = [&](std::size_t index) {
      return (pieces.begin + pieces.size() * index / parts) * page.piece_rows;
    };
    const Range rows = wanted.overlap({border(part), border(part + 1)});
    if (rows.empty()) return;
    const SampleType sample = stack_->sample;
    tiff::decode_page(*stack_, page, rows, crop_.columns, scratch,
                      [&](std::size_t row, std::size_t column, std::span<const std::byte> samples) {
                        const Bytes indent = (column - crop_.columns.begin) * size_of(sample.loaded());
                        convert_samples(samples.data(), sample, samples.size() / sample.size,
                                        window.line(frame, row - crop_.rows.begin) + indent);
                      });
  }

  std::shared_ptr<const tiff::Pages> stack_;
  std::vector<std::size_t> frames_;
  Crop crop_;
  Bytes gathering_ = 0;
  WorkspaceNeeds decoding_;
  FrameLayout layout_;
};

class PageStack : public FrameStack {
 public:
  explicit PageStack(std::shared_ptr<const tiff::Pages> pages) : stack_(std::move(pages)) {}

  const std::string& name() const override { return stack_->name; }
  Shape shape() const override { return {stack_->pages.size(), stack_->rows, stack_->columns}; }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return std::make_unique<ChosenPages>(stack_, frames, crop);
  }

 private:
  /// Shared with what is selected, which outlives the stack.
  std::shared_ptr<const tiff::Pages> stack_;
};

}  // namespace

std::unique_ptr<FrameStack> page_stack(std::shared_ptr<const tiff::Pages> pages) {
  return std::make_unique<PageStack>(std::move(pages));
}

}  // namespace sinoflow::loaders
