#include "runtime/execute/result_cache.hpp"

#include <algorithm>

namespace sinoflow::inline runtime {
namespace {

class CachedResult : public Source {
 public:
  CachedResult(std::unique_ptr<Source> memory, Range kept, std::unique_ptr<Source> file)
      : memory_(std::move(memory)), kept_(kept), file_(std::move(file)) {}

  void read(const Block& block) override {
    const Range held = block.slices.overlap(kept_);
    if (held.empty()) return file_->read(block);
    memory_->read(block.part(held).counted_from(kept_.begin));
    for (const Range rest : {Range{block.slices.begin, held.begin}, Range{held.end, block.slices.end}}) {
      if (!rest.empty()) file_->read(block.part(rest));
    }
  }

  void release_before(std::size_t slice) override {
    memory_->release_before(std::clamp(slice, kept_.begin, kept_.end) - kept_.begin);
    file_->release_before(slice);
  }

 private:
  std::unique_ptr<Source> memory_;
  Range kept_;
  std::unique_ptr<Source> file_;
};

}  // namespace

ResultCache::ResultCache(const BandLayout& layout, ScratchStorage& scratch, MemoryBudget& budget)
    : wanted_{layout.origin, layout.origin + layout.volume.shape.slices(layout.read)},
      kept_{layout.origin, layout.origin},
      store_(scratch.make_store(layout, budget)) {}

void ResultCache::keep(const ConstBlock& block) {
  const Range slices = block.slices.overlap(wanted_);
  if (slices.empty() || slices.begin != kept_.end) return;
  store_->write(block.part(slices).counted_from(wanted_.begin));
  kept_.end = slices.end;
}

std::unique_ptr<Source> ResultCache::in_front_of(std::unique_ptr<Source> file) && {
  store_->finish();
  return std::make_unique<CachedResult>(std::move(*store_).into_source(), kept_, std::move(file));
}

}  // namespace sinoflow::inline runtime
