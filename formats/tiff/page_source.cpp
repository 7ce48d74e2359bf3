#include "formats/tiff/page_source.hpp"

#include <algorithm>

#include "formats/arrays/samples.hpp"
#include "formats/storage/input_file.hpp"
#include "formats/tiff/page_decoder.hpp"

namespace sinoflow::tiff {
namespace {

class PageSource : public ChunkSource {
 public:
  explicit PageSource(std::shared_ptr<const Pages> stack)
      : stack_(std::move(stack)),
        layout_{{stack_->pages.size(), stack_->rows, stack_->columns},
                {1, stack_->rows, stack_->columns},
                stack_->sample} {
    for (const Page& page : stack_->pages) {
      stack_->require(page);
      needs_.include(*stack_, page);
    }
  }

  const std::string& name() const override { return stack_->name; }
  const ArrayLayout& layout() const override { return layout_; }
  Bytes scratch_bytes() const override { return needs_.scratch; }
  Bytes codec_bytes() const override { return needs_.codec; }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    const Page& page = stack_->pages.at(index.front());
    const std::span<std::byte> frame = values.first(layout_.chunk_bytes());
    if (page.run != 0) {
      InputFile(stack_->path_of(page)).read(page.run, frame);
      if (page.swapped) swap_bytes(frame, stack_->sample);
      return true;
    }
    decode_page(*stack_, page, {0, stack_->rows}, {0, stack_->columns}, scratch,
                [&](std::size_t row, std::size_t column, std::span<const std::byte> samples) {
                  std::ranges::copy(samples, &frame[(row * stack_->columns + column) * stack_->sample.size]);
                });
    return true;
  }

 private:
  std::shared_ptr<const Pages> stack_;
  ArrayLayout layout_;
  DecodingBytes needs_;
};

}  // namespace

std::unique_ptr<ChunkSource> page_source(std::shared_ptr<const Pages> pages) {
  return std::make_unique<PageSource>(std::move(pages));
}

}  // namespace sinoflow::tiff
