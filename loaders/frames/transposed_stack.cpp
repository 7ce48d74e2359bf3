#include "loaders/frames/transposed_stack.hpp"

#include "loaders/frames/picked_frames.hpp"
#include "loaders/frames/selection.hpp"

namespace sinoflow::loaders {
namespace {

template <class T>
PerPattern<T> swapped(const PerPattern<T>& pair) {
  return {pair.sinogram, pair.projection};
}

class TransposedFrames : public Frames {
 public:
  /// Only `lines` of each stored frame are loaded.
  TransposedFrames(std::unique_ptr<Frames> stored, const std::vector<std::size_t>& lines)
      : stored_(std::move(stored)) {
    const FrameLayout& whole = stored_->layout();
    if (lines.size() < whole.shape.rows)
      picked_ = picked_from(*stored_, indices_of({0, whole.shape.angles}), lines);
    const FrameLayout& own = frames().layout();
    layout_ = {.shape = {own.shape.rows, own.shape.angles, own.shape.columns},
               .dtype = own.dtype,
               .granule = swapped(own.granule),
               .layers = swapped(own.layers),
               .scattered = swapped(own.scattered),
               .staging = own.staging,
               .metadata = whole.metadata + lines.size() * sizeof(std::size_t)};
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(frames().open(budget, workers));
  }

 private:
  class Reader : public FrameReader {
   public:
    explicit Reader(std::unique_ptr<FrameReader> reader) : reader_(std::move(reader)) {}

    void read(const FrameWindow& window) override {
      reader_->read({window.data, window.rows, window.frames, window.row_stride, window.frame_stride});
    }

   private:
    std::unique_ptr<FrameReader> reader_;
  };

  const Frames& frames() const { return picked_ ? *picked_ : *stored_; }

  std::unique_ptr<Frames> stored_;
  std::unique_ptr<Frames> picked_;
  FrameLayout layout_;
};

class TransposedStack : public FrameStack {
 public:
  explicit TransposedStack(std::unique_ptr<FrameStack> stack) : stack_(std::move(stack)) {}

  const std::string& name() const override { return stack_->name(); }
  std::vector<float> blank_values() const override { return stack_->blank_values(); }

  Shape shape() const override {
    const Shape stored = stack_->shape();
    return {stored.rows, stored.angles, stored.columns};
  }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    std::vector<std::size_t> lines(frames.begin(), frames.end());
    for (std::size_t& line : lines) line -= frames.front();
    return std::make_unique<TransposedFrames>(
        stack_->select(indices_of(crop.rows), {{frames.front(), frames.back() + 1}, crop.columns}), lines);
  }

 private:
  std::unique_ptr<FrameStack> stack_;
};

}  // namespace

std::unique_ptr<FrameStack> transposed(std::unique_ptr<FrameStack> stack) {
  return std::make_unique<TransposedStack>(std::move(stack));
}

}  // namespace sinoflow::loaders
