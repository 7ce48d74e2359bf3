#include "loaders/frames/written_frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

class WrittenFrames : public Frames {
 public:
  WrittenFrames(std::unique_ptr<Frames> chosen, const FrameStack& stack, std::span<const std::size_t> frames,
                std::shared_ptr<RowRecord> rows, bool are_darks)
      : chosen_(std::move(chosen)),
        layout_(chosen_->layout()),
        name_(stack.name()),
        blank_values_(stack.blank_values()),
        frames_(frames.begin(), frames.end()),
        rows_(std::move(rows)),
        are_darks_(are_darks),
        is_whole_(layout_.shape.rows == stack.shape().rows) {
    layout_.metadata += frames.size_bytes() + frames.size() / 8 + 2 * layout_.shape.rows * sizeof(RowState);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(*this, chosen_->open(budget, workers));
  }

 private:
  class Reader : public FrameReader {
   public:
    Reader(const WrittenFrames& frames, std::unique_ptr<FrameReader> reader)
        : frames_(frames), reader_(std::move(reader)), has_values_(frames.frames_.size()) {}

    void read(const FrameWindow& window) override {
      read_and_check(window);
      if (!frames_.are_darks_ && !blank_among(window.frames).empty()) {
        // Their other rows may have values, as beside a gap between modules. The window's memory is reused.
        search(window, blank_among(window.frames));
        if (const Range blank = blank_among(window.frames); !blank.empty())
          refuse_if_unwritten(window, blank);
        reader_->read(window);
      }
      frames_.compare_rows(window);
    }

   private:
    void read_and_check(const FrameWindow& window) {
      reader_->read(window);
      for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
        for (std::size_t row = window.rows.begin; row < window.rows.end && !has_values_[frame]; ++row)
          has_values_[frame] = !frames_.is_all(window.line(frame, row), true);
      }
    }

    /// From the first to the last of `frames` in which no value has been seen.
    Range blank_among(Range frames) const {
      while (!frames.empty() && has_values_[frames.begin]) ++frames.begin;
      while (!frames.empty() && has_values_[frames.end - 1]) --frames.end;
      return frames;
    }

    /// Reads rows of `frames`, which are no more than the window has, until each has shown a value.
    void search(FrameWindow window, Range frames) {
      const Range rows{0, frames_.layout_.shape.rows};
      const std::size_t band = window.rows.size();
      for (std::size_t top = 0; top < rows.end && !blank_among(frames).empty(); top += band) {
        window.frames = blank_among(frames);
        window.rows = rows.piece(top, band);
        read_and_check(window);
      }
    }

    void refuse_if_unwritten(const FrameWindow& window, Range blank) {
      const Range all{0, has_values_.size()};
      const auto is_all_blank = [&] { return std::ranges::count(has_values_, true) == 0; };
      // All frames may be blank in a gap between modules, or where they are line integrals.
      if (!frames_.rows_ || !frames_.is_whole_) {
        for (std::size_t first = 0; first < all.end && is_all_blank(); first += window.frames.size())
          search(window, all.piece(first, window.frames.size()));
        if (is_all_blank()) return has_values_.assign(all.end, true);
      }
      std::vector<std::size_t> stored;
      for (std::size_t frame = blank.begin; frame < blank.end; ++frame) {
        if (!has_values_[frame]) stored.push_back(frames_.frames_[frame]);
      }
      refuse_unwritten(frames_.name_, stored, "every pixel that is loaded is 0, or the fill value");
    }

    const WrittenFrames& frames_;
    std::unique_ptr<FrameReader> reader_;
    std::vector<bool> has_values_;
  };

  /// Whether every pixel of a line is blank, or else whether none is.
  bool is_all(const std::byte* line, bool blank) const {
    const auto is_so = [&](float value) {
      return blank == std::ranges::any_of(blank_values_, [value](float other) {
               return value == other || (std::isnan(value) && std::isnan(other));
             });
    };
    return with_type(layout_.dtype, [&]<class T>(T /*zero*/) {
      return std::ranges::all_of(std::span(reinterpret_cast<const T*>(line), layout_.shape.columns), is_so);
    });
  }

  void compare_rows(const FrameWindow& window) const {
    // Fewer may all count nothing behind a dense sample.
    constexpr std::size_t least_columns = 32;
    if (!rows_ || layout_.shape.columns < least_columns) return;
    const std::lock_guard lock(rows_->mutex);
    rows_->rows.resize(layout_.shape.rows);
    for (std::size_t index = window.rows.begin; index < window.rows.end; ++index) {
      RowState& row = rows_->rows[index];
      for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
        const std::byte* const line = window.line(frame, index);
        if (!is_all(line, true)) {
          row.has_counts = row.has_counts || !are_darks_ || is_all(line, false);
        } else if (row.blank_in == nullptr) {
          row = {row.has_counts, frames_[frame], &name_};
        }
      }
      if (row.has_counts && row.blank_in != nullptr)
        refuse_unwritten(*row.blank_in, std::span(&row.blank_frame, 1),
                         fmt::format("at least in part: its loaded row {} is blank", index));
    }
  }

  std::unique_ptr<Frames> chosen_;
  FrameLayout layout_;
  std::string name_;
  std::vector<float> blank_values_;
  std::vector<std::size_t> frames_;
  std::shared_ptr<RowRecord> rows_;
  bool are_darks_;
  /// No row of the detector is left out.
  bool is_whole_;
};

}  // namespace

void refuse_unwritten(const std::string& name, std::span<const std::size_t> frames,
                      const std::string& evidence) {
  const std::string which = frames.size() == 1 ? fmt::format("frame {} was", frames.front())
                                               : fmt::format("{} frames, from {} to {}, were", frames.size(),
                                                             frames.front(), frames.back());
  throw Error(fmt::format("{} is incomplete: {} never written{}", name, which,
                          evidence.empty() ? "" : " (" + evidence + ")"),
              "Copy the scan again. If it was aborted, leave them out: projections with 'preview', darks and "
              "flats with 'ignore_darks' and 'ignore_flats'.");
}

std::unique_ptr<Frames> require_written(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                        std::span<const std::size_t> frames,
                                        std::shared_ptr<RowRecord> rows) {
  if (const std::vector<std::size_t>& absent = chosen->layout().absent; !absent.empty())
    refuse_unwritten(stack.name(), absent, "a chunk is absent");
  return std::make_unique<WrittenFrames>(std::move(chosen), stack, frames, std::move(rows), false);
}

std::unique_ptr<Frames> require_written_darks(std::unique_ptr<Frames> chosen, const FrameStack& stack,
                                              std::span<const std::size_t> frames) {
  if (!chosen->layout().absent.empty()) return chosen;  // Its writer has said that they hold the fill value.
  return std::make_unique<WrittenFrames>(std::move(chosen), stack, frames, std::make_shared<RowRecord>(),
                                         true);
}

}  // namespace sinoflow::loaders
