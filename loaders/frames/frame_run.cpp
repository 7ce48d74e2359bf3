#include "loaders/frames/frame_run.hpp"

#include <algorithm>

namespace sinoflow::loaders {
namespace {

class FrameRun : public Frames {
 public:
  FrameRun(const Frames& all, Range frames) : all_(all), first_(frames.begin), layout_(all.layout()) {
    layout_.shape.angles = frames.size();
    layout_.granule.projection = std::min(layout_.granule.projection, frames.size());
    layout_.stamps.clear();
    std::vector<std::size_t>& cuts = layout_.layers.projection.cuts;
    for (std::size_t& cut : cuts) cut = std::clamp(cut, frames.begin, frames.end) - frames.begin;
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(all_.open(budget, workers), first_);
  }

 private:
  class Reader : public FrameReader {
   public:
    Reader(std::unique_ptr<FrameReader> reader, std::size_t first)
        : reader_(std::move(reader)), first_(first) {}

    void read(const FrameWindow& window) override {
      FrameWindow stored = window;
      stored.frames = {first_ + window.frames.begin, first_ + window.frames.end};
      reader_->read(stored);
    }

   private:
    std::unique_ptr<FrameReader> reader_;
    std::size_t first_;
  };

  const Frames& all_;
  std::size_t first_;
  FrameLayout layout_;
};

class FirstFrames : public FrameStack {
 public:
  FirstFrames(std::unique_ptr<FrameStack> stack, std::size_t count)
      : stack_(std::move(stack)), count_(count) {}

  const std::string& name() const override { return stack_->name(); }
  Shape shape() const override { return stack_->shape().with_slices(Pattern::projection, count_); }
  std::vector<float> blank_values() const override { return stack_->blank_values(); }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return stack_->select(frames, crop);
  }

 private:
  std::unique_ptr<FrameStack> stack_;
  std::size_t count_;
};

}  // namespace

std::unique_ptr<Frames> run_within(const Frames& all, Range frames) {
  return std::make_unique<FrameRun>(all, frames);
}

std::unique_ptr<FrameStack> first_frames(std::unique_ptr<FrameStack> stack, std::size_t count) {
  return std::make_unique<FirstFrames>(std::move(stack), count);
}

}  // namespace sinoflow::loaders
