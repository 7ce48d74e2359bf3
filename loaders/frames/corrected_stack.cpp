#include "loaders/frames/corrected_stack.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace sinoflow::loaders {
namespace {

Range mirrored(Range range, std::size_t length, bool is_flipped) {
  return is_flipped ? Range{length - range.end, length - range.begin} : range;
}

float unpacked(float stored, const PixelCorrections& corrections) {
  return static_cast<float>(stored * corrections.scale + corrections.offset);
}

/// Draws a straight line across each gap. A line without any data becomes 0.
template <class T, class IsGap>
void interpolate_gaps(std::span<T> line, const IsGap& is_gap) {
  for (std::size_t x = 0; x < line.size(); ++x) {
    if (!is_gap(x)) continue;
    const std::size_t first = x;
    while (x < line.size() && is_gap(x)) ++x;
    const float after = x < line.size() ? line[x] : first > 0 ? line[first - 1] : 0;
    const float before = first > 0 ? line[first - 1] : after;
    const float slope = (after - before) / static_cast<float>(x - first + 1);
    for (std::size_t gap = first; gap < x; ++gap) {
      const float value = before + slope * static_cast<float>(gap - first + 1);
      line[gap] = static_cast<T>(std::is_integral_v<T> ? std::round(value) : value);
    }
  }
}

class CorrectedFrames : public Frames {
 public:
  CorrectedFrames(std::unique_ptr<Frames> stored, PixelCorrections corrections, Crop crop,
                  std::size_t columns)
      : stored_(std::move(stored)),
        corrections_(std::move(corrections)),
        layout_(stored_->layout()),
        crop_(crop),
        detector_columns_(columns) {
    if (corrections_.is_packed()) layout_.dtype = DType::f32;
    if (corrections_.mask) layout_.metadata += corrections_.mask->size() / 8;
    if (!corrections_.flips.up_down) return;
    std::ranges::reverse(layout_.layers.sinogram.cuts);
    for (std::size_t& cut : layout_.layers.sinogram.cuts) cut = layout_.shape.rows - cut;
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(*this, stored_->open(budget, workers), workers);
  }

 private:
  class Reader : public FrameReader {
   public:
    Reader(const CorrectedFrames& frames, std::unique_ptr<FrameReader> reader, Workers& workers)
        : frames_(frames), reader_(std::move(reader)), workers_(workers) {}

    void read(const FrameWindow& window) override {
      FrameWindow stored = window;
      stored.rows = mirrored(window.rows, frames_.layout_.shape.rows, frames_.corrections_.flips.up_down);
      reader_->read(stored);
      workers_.for_each(window.frames.size(), [&](std::size_t frame, std::size_t /*worker*/) {
        with_type(frames_.stored_->layout().dtype,
                  [&]<class T>(T /*zero*/) { frames_.correct<T>(window, window.frames.begin + frame); });
      });
    }

   private:
    const CorrectedFrames& frames_;
    std::unique_ptr<FrameReader> reader_;
    Workers& workers_;
  };

  template <class Stored>
  void correct(const FrameWindow& window, std::size_t frame) const {
    const auto line_at = [&](std::size_t row) {
      return std::span(reinterpret_cast<Stored*>(window.line(frame, row)), layout_.shape.columns);
    };
    for (std::size_t row = window.rows.begin; row < window.rows.end; ++row) {
      const std::span<Stored> line = line_at(row);
      const std::size_t opposite = window.rows.end - 1 - (row - window.rows.begin);
      if (corrections_.flips.up_down && row < opposite) std::ranges::swap_ranges(line, line_at(opposite));
      if (corrections_.flips.left_right) std::ranges::reverse(line);
      if (corrections_.mask || corrections_.no_data) {
        const std::size_t first = (crop_.rows.begin + row) * detector_columns_ + crop_.columns.begin;
        interpolate_gaps(line, [&](std::size_t x) {
          return static_cast<float>(line[x]) == corrections_.no_data ||
                 (corrections_.mask && (*corrections_.mask)[first + x]);
        });
      }
      if (!corrections_.is_packed()) continue;
      // From the end, since the values grow where they lie.
      for (std::size_t x = line.size(); x-- > 0;) {
        const float value = unpacked(static_cast<float>(line[x]), corrections_);
        std::memcpy(window.line(frame, row) + x * sizeof value, &value, sizeof value);
      }
    }
  }

  std::unique_ptr<Frames> stored_;
  PixelCorrections corrections_;
  FrameLayout layout_;
  Crop crop_;
  std::size_t detector_columns_;
};

class CorrectedStack : public FrameStack {
 public:
  CorrectedStack(std::unique_ptr<FrameStack> stored, PixelCorrections corrections)
      : stored_(std::move(stored)), corrections_(std::move(corrections)) {}

  const std::string& name() const override { return stored_->name(); }
  Shape shape() const override { return stored_->shape(); }

  std::vector<float> blank_values() const override {
    std::vector<float> values = stored_->blank_values();
    for (float& value : values) value = unpacked(value, corrections_);
    return values;
  }

  void require_same_pixels(std::span<const std::size_t> frames, Crop crop) const override {
    stored_->require_same_pixels(frames, stored_crop(crop));
  }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return std::make_unique<CorrectedFrames>(stored_->select(frames, stored_crop(crop)), corrections_, crop,
                                             shape().columns);
  }

 private:
  Crop stored_crop(Crop crop) const {
    return {mirrored(crop.rows, shape().rows, corrections_.flips.up_down),
            mirrored(crop.columns, shape().columns, corrections_.flips.left_right)};
  }

  std::unique_ptr<FrameStack> stored_;
  PixelCorrections corrections_;
};

}  // namespace

std::unique_ptr<FrameStack> corrected(std::unique_ptr<FrameStack> stack, PixelCorrections corrections) {
  const auto& [up_down, left_right] = corrections.flips;
  if (!up_down && !left_right && !corrections.mask && !corrections.no_data && !corrections.is_packed())
    return stack;
  return std::make_unique<CorrectedStack>(std::move(stack), std::move(corrections));
}

}  // namespace sinoflow::loaders
