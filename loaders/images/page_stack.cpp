#include "loaders/images/page_stack.hpp"

#include <algorithm>

#include "formats/tiff/page_decoder.hpp"
#include "loaders/frames/gatherer.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow {
namespace {

using tiff::Page;

/// Some pages, and the memory that reading them takes.
struct Choice {
  std::shared_ptr<const tiff::Pages> stack;
  std::vector<std::size_t> frames;
  Crop crop;
  /// Whether some page is one run.
  bool gathers = false;
  Bytes gathering = 0;
  /// For each worker, and 0 where all pages are runs.
  tiff::DecodingBytes decoding;

  const Page& page(std::size_t frame) const { return stack->pages[frames[frame]]; }
  SampleType stored_type(const Page& page) const {
    return {stack->sample.kind, stack->sample.size, page.swapped};
  }
};

class PageReader : public FrameReader {
 public:
  PageReader(const Choice& choice, MemoryBudget& budget, Workers& workers)
      : choice_(choice),
        workers_(workers),
        tables_(budget.lease(owners::io_staging, Buffer::cost(Gatherer::table_bytes))),
        codecs_(budget.lease(owners::io_staging, workers.count() * Buffer::cost(choice.decoding.codec))),
        staging_(budget, owners::io_staging, choice.gathering),
        scratch_(budget, owners::io_staging, workers.count() * Buffer::cost(choice.decoding.scratch)),
        gatherer_(staging_.bytes(), workers) {}

  static Staging staging(const Choice& choice) {
    return {Buffer::cost(Gatherer::table_bytes) + Buffer::cost(choice.gathering),
            Buffer::cost(choice.decoding.codec) + Buffer::cost(choice.decoding.scratch)};
  }

  void read(const FrameWindow& window) override {
    if (window.frames.empty() || window.rows.empty()) return;
    if (choice_.gathers) gather(window);
    if (choice_.decoding.scratch == 0) return;
    // Where there are few frames, the workers share the strips of each.
    const std::size_t parts = divide_up(workers_.count(), window.frames.size());
    workers_.for_each(window.frames.size() * parts, [&](std::size_t task, std::size_t worker) {
      decode(window, window.frames.begin + task / parts, task % parts, parts, worker);
    });
  }

 private:
  Range stored_rows(const FrameWindow& window) const {
    return {choice_.crop.rows.begin + window.rows.begin, choice_.crop.rows.begin + window.rows.end};
  }

  void gather(const FrameWindow& window) {
    const tiff::Pages& stack = *choice_.stack;
    const Crop& crop = choice_.crop;
    const Range rows = stored_rows(window);
    gatherer_.clear();
    for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
      const Page& page = choice_.page(frame);
      if (page.run == 0) continue;
      gatherer_.select(stack.path_of(page), choice_.stored_type(page));
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        gatherer_.add(page.run + (row * stack.columns + crop.columns.begin) * stack.sample.size,
                      crop.columns.size(), window.line(frame, row - crop.rows.begin));
      }
    }
    gatherer_.flush();
  }

  void decode(const FrameWindow& window, std::size_t frame, std::size_t part, std::size_t parts,
              std::size_t worker) const {
    const Page& page = choice_.page(frame);
    if (page.run != 0) return;
    const Range wanted = stored_rows(window);
    const Range pieces{wanted.begin / page.piece_rows, divide_up(wanted.end, page.piece_rows)};
    const auto border = [&](std::size_t index) {
      return (pieces.begin + pieces.size() * index / parts) * page.piece_rows;
    };
    const Range rows = wanted.overlap({border(part), border(part + 1)});
    if (rows.empty()) return;
    const Crop& crop = choice_.crop;
    const SampleType sample = choice_.stack->sample;
    const Bytes share = Buffer::cost(choice_.decoding.scratch);
    tiff::decode_page(*choice_.stack, page, rows, crop.columns,
                      scratch_.bytes().subspan(worker * share, share),
                      [&](std::size_t row, std::size_t column, std::span<const std::byte> samples) {
                        const Bytes indent = (column - crop.columns.begin) * size_of(sample.loaded());
                        convert_samples(samples.data(), sample, samples.size() / sample.size,
                                        window.line(frame, row - crop.rows.begin) + indent);
                      });
  }

  const Choice& choice_;
  Workers& workers_;
  Lease tables_;
  Lease codecs_;
  Buffer staging_;
  Buffer scratch_;
  Gatherer gatherer_;
};

class ChosenPages : public Frames {
 public:
  explicit ChosenPages(Choice choice) : choice_(std::move(choice)) {
    const tiff::Pages& stack = *choice_.stack;
    layout_.shape = {choice_.frames.size(), choice_.crop.rows.size(), choice_.crop.columns.size()};
    layout_.dtype = stack.sample.loaded();
    layout_.scattered.sinogram = true;
    layout_.metadata = stack.table_bytes() + std::span(choice_.frames).size_bytes();
    for (const std::size_t frame : choice_.frames) account_for(stack.pages[frame]);
    layout_.staging = PageReader::staging(choice_);
    layout_.granule.sinogram = std::min(tallest_piece_, layout_.shape.rows);
    if (tallest_piece_ > 1) layout_.layers.sinogram = layers_of(choice_.crop.rows, tallest_piece_);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<PageReader>(choice_, budget, workers);
  }

 private:
  void account_for(const Page& page) {
    choice_.stack->require(page);
    if (page.run != 0) {
      choice_.gathers = true;
      choice_.gathering = std::max(choice_.gathering,
                                   Gatherer::staging_bytes(choice_.stored_type(page), layout_.shape.columns));
    } else {
      choice_.decoding.include(*choice_.stack, page);
      tallest_piece_ = std::max<std::size_t>(tallest_piece_, page.piece_rows);
    }
  }

  Choice choice_;
  FrameLayout layout_;
  /// In rows, among the strips and tiles that are decoded.
  std::size_t tallest_piece_ = 1;
};

class PageStack : public FrameStack {
 public:
  explicit PageStack(std::shared_ptr<const tiff::Pages> pages) : stack_(std::move(pages)) {}

  const std::string& name() const override { return stack_->name; }
  Shape shape() const override { return {stack_->pages.size(), stack_->rows, stack_->columns}; }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return std::make_unique<ChosenPages>(Choice{stack_, {frames.begin(), frames.end()}, crop});
  }

 private:
  /// Shared with what is selected, which outlives the stack.
  std::shared_ptr<const tiff::Pages> stack_;
};

}  // namespace

std::unique_ptr<FrameStack> page_stack(std::shared_ptr<const tiff::Pages> pages) {
  return std::make_unique<PageStack>(std::move(pages));
}

}  // namespace sinoflow
