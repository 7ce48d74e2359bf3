#include "loaders/frames/binned_frames.hpp"

#include <algorithm>
#include <array>

#include "runtime/core/buffer.hpp"

namespace sinoflow::loaders {
namespace {

/// A layer's last slices may fall into the first bin of the next, which then decodes it again.
Layers binned_layers(const Layers& layers, std::size_t bin) {
  Layers result = layers;
  for (std::size_t& cut : result.cuts) cut /= bin;
  result.cuts.erase(std::unique(result.cuts.begin(), result.cuts.end()), result.cuts.end());
  return result;
}

/// Up to `most` slices of `window` from `first` on, which end with a layer where they can.
Range whole_layers(const Layers& layers, Range window, std::size_t first, std::size_t most) {
  const Range piece = window.piece(first, most);
  if (piece.end == window.end || layers.cuts.empty()) return piece;
  const std::size_t cut = layers[layers.index_of(piece.end)].begin;
  return cut > first ? Range{first, cut} : piece;
}

/// With `width` known, the compiler makes vector code of it.
void mean_along(const float* sums, auto width, float share, float* means, std::size_t count) {
#pragma omp simd
  for (std::size_t x = 0; x < count; ++x) {
    float sum = sums[x * width];
    for (std::size_t next = 1; next < width; ++next) sum += sums[x * width + next];
    means[x] = sum * share;
  }
}

/// One line of the bins that start at that frame and row of `stored`.
template <class T>
void bin_line(const FrameWindow& stored, std::size_t frame, std::size_t row, Shape bin,
              std::span<float> means) {
  std::array<float, 2048> sums;
  const std::size_t tile = sums.size() / bin.columns;
  const float share = 1 / static_cast<float>(bin.voxels());
  for (std::size_t first = 0; first < means.size(); first += tile) {
    const std::size_t count = std::min(tile, means.size() - first);
    const std::size_t length = count * bin.columns;
    std::fill_n(sums.begin(), length, 0.0F);
    for (std::size_t line = 0; line < bin.angles * bin.rows; ++line) {
      const T* const values =
          reinterpret_cast<const T*>(stored.line(frame + line / bin.rows, row + line % bin.rows)) +
          first * bin.columns;
#pragma omp simd
      for (std::size_t x = 0; x < length; ++x) sums[x] += static_cast<float>(values[x]);
    }
    if (bin.columns == 2) {
      mean_along(sums.data(), std::integral_constant<std::size_t, 2>(), share, &means[first], count);
    } else {
      mean_along(sums.data(), bin.columns, share, &means[first], count);
    }
  }
}

class BinnedFrames : public Frames {
 public:
  BinnedFrames(std::shared_ptr<const Frames> stored, Shape bin)
      : stored_(std::move(stored)), bin_(bin), layout_(stored_->layout()) {
    const FrameLayout& whole = stored_->layout();
    layout_.shape = {whole.shape.angles / bin.angles, whole.shape.rows / bin.rows,
                     whole.shape.columns / bin.columns};
    layout_.dtype = DType::f32;
    layout_.layers = {binned_layers(whole.layers.projection, bin.angles),
                      binned_layers(whole.layers.sinogram, bin.rows)};
    const auto granule = [&](Pattern pattern) {
      return std::clamp<std::size_t>(divide_up(whole.granule[pattern], bin.slices(pattern)), 1,
                                     layout_.shape.slices(pattern));
    };
    layout_.granule = {granule(Pattern::projection), granule(Pattern::sinogram)};
    layout_.staging = whole.staging + piece_staging();
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(*this, budget, workers);
  }

 private:
  class Reader : public FrameReader {
   public:
    Reader(const BinnedFrames& frames, MemoryBudget& budget, Workers& workers)
        : frames_(frames),
          reader_(frames.stored_->open(budget, workers)),
          piece_(budget, owners::io_staging, frames.piece_staging().total(io::limits())) {}

    void read(const FrameWindow& window) override {
      const FrameLayout& layout = frames_.layout_;
      const std::size_t lines = piece_.size() / frames_.bytes_for_line();
      for (Range rows{0, window.rows.begin}; rows.end < window.rows.end;) {
        rows = whole_layers(layout.layers.sinogram, window.rows, rows.end, lines / layout.granule.projection);
        for (Range frames{0, window.frames.begin}; frames.end < window.frames.end;) {
          frames = whole_layers(layout.layers.projection, window.frames, frames.end, lines / rows.size());
          read_piece(frames, rows, window);
        }
      }
    }

   private:
    void read_piece(Range frames, Range rows, const FrameWindow& window) {
      const Shape bin = frames_.bin_;
      const Bytes line = frames_.stored_line_bytes();
      const FrameWindow stored{piece_.data(),
                               {frames.begin * bin.angles, frames.end * bin.angles},
                               {rows.begin * bin.rows, rows.end * bin.rows},
                               rows.size() * bin.rows * line,
                               line};
      reader_->read(stored);
      const Range lines{0, frames.size() * rows.size()};
      const std::size_t share = divide_up(lines.size(), io::limits().cores);
      io::for_each(divide_up(lines.size(), share), [&](std::size_t task) {
        const Range own = lines.piece(task * share, share);
        with_type(frames_.stored_->layout().dtype, [&]<class T>(T /*zero*/) {
          for (std::size_t index = own.begin; index < own.end; ++index) {
            const std::size_t frame = frames.begin + index / rows.size();
            const std::size_t row = rows.begin + index % rows.size();
            bin_line<T>(stored, frame * bin.angles, row * bin.rows, bin,
                        {reinterpret_cast<float*>(window.line(frame, row)), frames_.layout_.shape.columns});
          }
        });
      });
    }

    const BinnedFrames& frames_;
    std::unique_ptr<FrameReader> reader_;
    Buffer piece_;
  };

  Bytes stored_line_bytes() const {
    return stored_->layout().shape.columns * size_of(stored_->layout().dtype);
  }
  /// Of all that one binned line is made of.
  Bytes bytes_for_line() const { return bin_.angles * bin_.rows * stored_line_bytes(); }

  /// For what is read at once: a chunk for each core to decode, and something for each waiting request.
  Staging piece_staging() const {
    const Bytes all = Buffer::cost(layout_.shape.angles * layout_.shape.rows * bytes_for_line());
    const Bytes chunk =
        Buffer::cost(layout_.granule.projection * layout_.granule.sinogram * bytes_for_line());
    if (all <= 2_MiB) return {all};
    return {0, std::max(chunk, 2_MiB), 128_KiB};
  }

  std::shared_ptr<const Frames> stored_;
  Shape bin_;
  FrameLayout layout_;
};

}  // namespace

std::unique_ptr<Frames> binned(std::shared_ptr<const Frames> frames, Shape bin) {
  return std::make_unique<BinnedFrames>(std::move(frames), bin);
}

}  // namespace sinoflow::loaders
