#include "loaders/memory/array_frames.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "formats/storage/checksum.hpp"

namespace sinoflow::loaders {
namespace {

const std::byte* address_in(const FrameArray& array, std::size_t frame, std::size_t row, std::size_t column) {
  const auto& [by_frame, by_row, by_column] = array.strides;
  return array.first + static_cast<std::ptrdiff_t>(frame) * by_frame +
         static_cast<std::ptrdiff_t>(row) * by_row + static_cast<std::ptrdiff_t>(column) * by_column;
}

/// Hands `take` the `count` samples from `first` on, in pieces without gaps, each with the number before it.
void for_each_piece(const FrameArray& array, const std::byte* first, std::size_t count,
                    FunctionRef<void(std::span<const std::byte>, std::size_t)> take) {
  constexpr std::size_t piece = 1024;
  const Bytes size = array.sample.size;
  const std::ptrdiff_t stride = array.strides[2];
  std::array<std::byte, piece * sizeof(double)> gathered;
  for (std::size_t done = 0; done < count; done += piece) {
    const std::size_t length = std::min(piece, count - done);
    const std::byte* from = first + static_cast<std::ptrdiff_t>(done) * stride;
    if (stride != static_cast<std::ptrdiff_t>(size)) {
      with_sample({.size = size}, [&](auto word) {
        for (std::size_t index = 0; index < length; ++index)
          std::memcpy(&gathered[index * sizeof word], from + static_cast<std::ptrdiff_t>(index) * stride,
                      sizeof word);
      });
      from = gathered.data();
    }
    take({from, length * size}, done);
  }
}

class ArrayFrames : public Frames {
 public:
  ArrayFrames(const FrameArray& array, DType dtype, std::span<const std::size_t> frames, Crop crop)
      : array_(array),
        frames_(frames.begin(), frames.end()),
        crop_(crop),
        layout_{.shape = {frames_.size(), crop.rows.size(), crop.columns.size()}, .dtype = dtype} {}

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& /*budget*/, Workers& workers) const override {
    return std::make_unique<Reader>(*this, workers);
  }

  std::optional<ConstBlock> in_memory(Pattern pattern) const override {
    const Volume volume{layout_.shape, layout_.dtype};
    ConstBlock all = ConstBlock::dense(line_at(0, 0), volume, pattern);
    const bool by_angle = pattern == Pattern::projection;
    const std::ptrdiff_t by_slice = array_.strides[by_angle ? 0 : 1];
    const std::ptrdiff_t by_line = array_.strides[by_angle ? 1 : 0];
    const Bytes item = size_of(volume.dtype);
    all.slice_stride = by_slice;
    const bool is_laid_out = array_.strides[2] == static_cast<std::ptrdiff_t>(item) &&
                             by_line == static_cast<std::ptrdiff_t>(all.line_bytes()) && by_slice > 0 &&
                             frames_.back() - frames_.front() + 1 == frames_.size();
    const bool is_aligned = (reinterpret_cast<std::uintptr_t>(all.data) | all.slice_stride) % item == 0;
    return is_as_loaded() && is_laid_out && is_aligned ? std::optional(all) : std::nullopt;
  }

 private:
  class Reader : public FrameReader {
   public:
    Reader(const ArrayFrames& frames, Workers& workers) : frames_(frames), workers_(workers) {}

    void read(const FrameWindow& window) override {
      // Lines that lie close together are read one after the other, since they may share cache lines.
      const std::array<std::ptrdiff_t, 3>& strides = frames_.array_.strides;
      const bool by_frame = std::abs(strides[0]) < std::abs(strides[1]);
      const std::size_t inner = (by_frame ? window.frames : window.rows).size();
      const Range all{0, window.frames.size() * window.rows.size()};
      const std::size_t per_task = std::max<std::size_t>(32, 65536 / frames_.layout_.shape.columns);
      workers_.for_each(divide_up(all.size(), per_task), [&](std::size_t task, std::size_t /*worker*/) {
        const Range lines = all.piece(task * per_task, per_task);
        for (std::size_t index = lines.begin; index < lines.end; ++index) {
          const std::size_t frame = window.frames.begin + (by_frame ? index % inner : index / inner);
          const std::size_t row = window.rows.begin + (by_frame ? index / inner : index % inner);
          frames_.load_line(frames_.line_at(frame, row), window.line(frame, row));
        }
      });
    }

   private:
    const ArrayFrames& frames_;
    Workers& workers_;
  };

  bool is_as_loaded() const { return array_.sample == SampleType::of(layout_.dtype); }

  const std::byte* line_at(std::size_t frame, std::size_t row) const {
    return address_in(array_, frames_[frame], crop_.rows.begin + row, crop_.columns.begin);
  }

  void load_line(const std::byte* from, std::byte* to) const {
    for_each_piece(
        array_, from, layout_.shape.columns, [&](std::span<const std::byte> samples, std::size_t before) {
          std::byte* const values = to + before * size_of(layout_.dtype);
          if (is_as_loaded()) {
            std::memcpy(values, samples.data(), samples.size());
          } else {
            convert_samples(samples.data(), array_.sample, samples.size() / array_.sample.size, values);
          }
        });
  }

  FrameArray array_;
  std::vector<std::size_t> frames_;
  Crop crop_;
  FrameLayout layout_;
};

class ArrayStack : public FrameStack {
 public:
  ArrayStack(const FrameArray& array, bool keeps_type) : array_(array), dtype_(array.sample.loaded()) {
    for (const DType kept : {DType::u8, DType::u32}) {
      if (keeps_type && array.sample == SampleType::of(kept)) dtype_ = kept;
    }
  }

  const std::string& name() const override { return name_; }
  Shape shape() const override { return array_.shape; }
  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return std::make_unique<ArrayFrames>(array_, dtype_, frames, crop);
  }

 private:
  std::string name_ = "the array";
  FrameArray array_;
  DType dtype_;
};

}  // namespace

std::unique_ptr<FrameStack> stack_in_memory(const FrameArray& array, bool keeps_type) {
  return std::make_unique<ArrayStack>(array, keeps_type);
}

std::uint64_t checksum_of(const FrameArray& array, Workers& workers) {
  const Shape& shape = array.shape;
  const std::string type = type_name(array.sample);
  std::atomic<std::uint64_t> sum = checksum(std::as_bytes(std::span(type)), shape.rows);
  workers.for_each(shape.angles, [&](std::size_t frame, std::size_t /*worker*/) {
    std::uint64_t of_frame = 0;
    for (std::size_t row = 0; row < shape.rows; ++row) {
      for_each_piece(array, address_in(array, frame, row, 0), shape.columns,
                     [&](std::span<const std::byte> samples, std::size_t before) {
                       of_frame += checksum(samples, (frame * shape.rows + row) * shape.columns + before);
                     });
    }
    sum += of_frame;
  });
  return sum;
}

}  // namespace sinoflow::loaders
