#include "loaders/frames/picked_frames.hpp"

#include <algorithm>
#include <optional>

#include "runtime/core/buffer.hpp"

namespace sinoflow::loaders {
namespace {

/// The picked slices of one axis.
struct PickedAxis {
  /// Those of `window`, in groups that are read at once: neighbours, or those that are decoded together.
  std::vector<Range> groups_in(Range window) const {
    std::vector<Range> groups;
    for (std::size_t index = window.begin; index < window.end; ++index) {
      const bool joins = !groups.empty() && picked[index] - picked[groups.back().begin] < longest &&
                         (granule > 1 || picked[index] == picked[index - 1] + 1);
      if (!joins) groups.push_back({index, index});
      ++groups.back().end;
    }
    return groups;
  }

  Range hull_of(Range group) const { return {picked[group.begin], picked[group.end - 1] + 1}; }

  Layers layers() const {
    std::vector<std::size_t> chunk_of = picked;
    for (std::size_t& slice : chunk_of) slice /= granule;
    return layers_of(chunk_of);
  }

  std::vector<std::size_t> picked;
  std::size_t granule;
  /// The most slices in a group's hull.
  std::size_t longest;
};

class PickedFrames : public Frames {
 public:
  PickedFrames(const Frames& all, std::vector<std::size_t> frames, std::vector<std::size_t> rows)
      : all_(all), line_bytes_(all.layout().shape.columns * size_of(all.layout().dtype)) {
    const FrameLayout& whole = all.layout();
    const bool is_plain = whole.granule == PerPattern<std::size_t>{1, 1};
    const auto axis = [&](std::vector<std::size_t> picked, Pattern pattern) {
      constexpr std::size_t neighbours = 8;
      const std::size_t longest =
          is_plain ? std::min(neighbours, whole.shape.slices(pattern)) : whole.granule[pattern];
      return PickedAxis{std::move(picked), whole.granule[pattern], longest};
    };
    frames_ = axis(std::move(frames), Pattern::projection);
    rows_ = axis(std::move(rows), Pattern::sinogram);
    layout_.shape = {frames_.picked.size(), rows_.picked.size(), whole.shape.columns};
    layout_.dtype = whole.dtype;
    layout_.scattered = whole.scattered;
    if (!is_plain) {
      layout_.layers = {frames_.layers(), rows_.layers()};
      layout_.granule = {layout_.layers.projection.thickest(), layout_.layers.sinogram.thickest()};
    }
    layout_.staging = Staging::for_each_task(whole.staging.total({}) + Buffer::cost(hull_bytes()));
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<Reader>(*this, budget);
  }

 private:
  /// A group is too small to share out, so each lane reads groups of its own.
  struct LaneReader {
    LaneReader(const PickedFrames& frames, MemoryBudget& budget)
        : hull(budget, owners::io_staging, frames.hull_bytes()), reader(frames.all_.open(budget, alone)) {}

    Workers alone{1};
    Buffer hull;
    std::unique_ptr<FrameReader> reader;
  };

  class Reader : public FrameReader {
   public:
    Reader(const PickedFrames& frames, MemoryBudget& budget)
        : frames_(frames),
          budget_(budget),
          readers_(io::limits().lanes_for(frames.layout_.staging.per_worker)) {}

    void read(const FrameWindow& window) override {
      const std::vector<Range> frames = frames_.frames_.groups_in(window.frames);
      const std::vector<Range> rows = frames_.rows_.groups_in(window.rows);
      // Where there are frames enough, one task takes all rows of each, and so opens its file once.
      const std::size_t parts = frames.size() >= 2 * readers_.size() ? 1 : rows.size();
      io::for_each(frames.size() * parts, readers_.size(), [&](std::size_t task, std::size_t lane) {
        // Outside the pool, a lane's reader leases for one task.
        const IoPool::Membership none(nullptr);
        std::optional<LaneReader>& own = readers_[lane];
        for (std::size_t group = task % parts; group < rows.size(); group += parts)
          frames_.read(frames[task / parts], rows[group], own ? *own : own.emplace(frames_, budget_), window);
      });
    }

   private:
    const PickedFrames& frames_;
    MemoryBudget& budget_;

    std::vector<std::optional<LaneReader>> readers_;
  };

  Bytes hull_bytes() const { return frames_.longest * rows_.longest * line_bytes_; }

  void read(Range frames, Range rows, const LaneReader& own, const FrameWindow& window) const {
    const FrameWindow hull{own.hull.data(), frames_.hull_of(frames), rows_.hull_of(rows),
                           rows_.hull_of(rows).size() * line_bytes_, line_bytes_};
    own.reader->read(hull);
    for (std::size_t frame = frames.begin; frame < frames.end; ++frame) {
      for (std::size_t row = rows.begin; row < rows.end; ++row)
        std::copy_n(hull.line(frames_.picked[frame], rows_.picked[row]), line_bytes_,
                    window.line(frame, row));
    }
  }

  const Frames& all_;
  Bytes line_bytes_;
  PickedAxis frames_{};
  PickedAxis rows_{};
  FrameLayout layout_;
};

}  // namespace

std::unique_ptr<Frames> picked_from(const Frames& all, std::vector<std::size_t> frames,
                                    std::vector<std::size_t> rows) {
  return std::make_unique<PickedFrames>(all, std::move(frames), std::move(rows));
}

}  // namespace sinoflow::loaders
