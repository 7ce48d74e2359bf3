#include "loaders/frames/chunk_frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/arrays/samples.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

/// Each is looked for when the scan is opened. A full scan in chunks of one line has a quarter as many.
constexpr std::size_t most_chunks = std::size_t{1} << 24U;

class ChunkFrames : public Frames {
 public:
  ChunkFrames(std::unique_ptr<ChunkSource> chunks, StoredAxes axes, std::span<const std::size_t> frames,
              Crop crop)
      : chunks_(std::move(chunks)),
        axes_(axes),
        chunk_(axes.shape_of(chunks_->layout().chunk)),
        frames_(frames.begin(), frames.end()),
        crop_(crop) {
    layout_.shape = {frames.size(), crop.rows.size(), crop.columns.size()};
    layout_.dtype = chunks_->layout().sample.loaded();
    layout_.granule = {std::min(chunk_.angles, frames.size()), std::min(chunk_.rows, crop.rows.size())};
    std::vector<std::size_t> layer_of(frames_);
    for (std::size_t& frame : layer_of) frame /= chunk_.angles;
    layout_.layers = {layers_of(layer_of), layers_of(crop.rows, chunk_.rows)};
    const Box tiles = tiles_of({0, frames.size()}, {0, crop.rows.size()});
    if (tiles.count() > most_chunks) {
      throw Error(fmt::format("the frames of {} lie in over {} chunks", chunks_->name(), most_chunks),
                  "Store them in larger chunks.");
    }
    // One chunk, which may be huge, has no use for a second decoder.
    const Bytes workspace = WorkspaceNeeds::to_read(*chunks_).cost();
    layout_.staging = tiles.count() > 1 ? Staging::for_each_task(workspace) : Staging{workspace};
    layout_.metadata = frames.size_bytes();
    find_absent_chunks(tiles);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<Reader>(*this, budget);
  }

 private:
  void find_absent_chunks(const Box& tiles) {
    constexpr std::size_t chunks_per_task = 64;
    const Layers& layers = layout_.layers.projection;
    std::vector<std::atomic<bool>> lacks_chunk(tiles.size[0]);
    io::for_each(divide_up(tiles.count(), chunks_per_task), [&](std::size_t task) {
      const io::Wait wait;
      const Range own = Range{0, tiles.count()}.piece(task * chunks_per_task, chunks_per_task);
      for (std::size_t number = own.begin; number < own.end; ++number) {
        const Extent tile = tiles.index(number);
        if (!lacks_chunk[tile[0]] && !chunks_->is_stored(index_of(tile))) lacks_chunk[tile[0]] = true;
      }
    });
    for (std::size_t layer = 0; layer < lacks_chunk.size(); ++layer) {
      for (std::size_t frame = layers[layer].begin; lacks_chunk[layer] && frame < layers[layer].end; ++frame)
        layout_.absent.push_back(frames_[frame]);
    }
  }

  class Reader : public FrameReader {
   public:
    Reader(const ChunkFrames& frames, MemoryBudget& budget)
        : frames_(frames),
          pool_(budget, owners::io_staging, WorkspaceNeeds::to_read(*frames.chunks_),
                frames.layout_.staging.shared > 0
                    ? 1
                    : io::limits().lanes_for(frames.layout_.staging.per_worker)) {}

    void read(const FrameWindow& window) override {
      const Box tiles = frames_.tiles_of(window.frames, window.rows);
      pool_.for_each(tiles.count(), [&](std::size_t number, const Workspace& workspace) {
        frames_.read(tiles.index(number), window, workspace);
      });
    }

   private:
    const ChunkFrames& frames_;
    ChunkPool pool_;
  };

  /// The chunks that a window lies in, by layer, row and column.
  Box tiles_of(Range frames, Range rows) const {
    const Layers& layers = layout_.layers.projection;
    const std::size_t first = layers.index_of(frames.begin);
    const Box lines{{first, crop_.rows.begin + rows.begin, crop_.columns.begin},
                    {layers.index_of(frames.end - 1) + 1 - first, rows.size(), crop_.columns.size()}};
    return lines.chunks({1, chunk_.rows, chunk_.columns});
  }

  /// The chosen frames in a chunk.
  Range frames_of(const Extent& tile) const { return layout_.layers.projection[tile[0]]; }

  Extent index_of(const Extent& tile) const {
    return axes_.to_stored(frames_[frames_of(tile).begin] / chunk_.angles, tile[1], tile[2]);
  }

  void read(const Extent& tile, const FrameWindow& window, const Workspace& workspace) const {
    const Range frames = frames_of(tile).overlap(window.frames);
    try {
      if (!chunks_->read(index_of(tile), workspace.values, workspace.scratch) &&
          !std::ranges::binary_search(layout_.absent, frames_[frames.begin]))
        throw Error(fmt::format("a chunk of {} is missing or has vanished, so the scan is incomplete",
                                chunks_->name()));
    } catch (const Error& error) {
      throw Error(fmt::format("cannot read from frame {} on: {}", frames_[frames.begin], error.what()));
    }
    const SampleType sample = chunks_->layout().sample;
    const std::size_t top = tile[1] * chunk_.rows;
    const std::size_t left = tile[2] * chunk_.columns;
    const Range rows = Range{top, top + chunk_.rows}.overlap(
        {crop_.rows.begin + window.rows.begin, crop_.rows.begin + window.rows.end});
    const Range columns = Range{left, left + chunk_.columns}.overlap(crop_.columns);
    const Bytes indent = (columns.begin - crop_.columns.begin) * size_of(layout_.dtype);
    for (std::size_t frame = frames.begin; frame < frames.end; ++frame) {
      const std::size_t depth = frames_[frame] % chunk_.angles;
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        const std::size_t line = axes_.order == Pattern::projection ? depth * chunk_.rows + row - top
                                                                    : (row - top) * chunk_.angles + depth;
        convert_samples(
            workspace.values.data() + (line * chunk_.columns + columns.begin - left) * sample.size, sample,
            columns.size(), window.line(frame, row - crop_.rows.begin) + indent);
      }
    }
  }

  std::unique_ptr<ChunkSource> chunks_;
  StoredAxes axes_;
  Shape chunk_;
  std::vector<std::size_t> frames_;
  Crop crop_;
  FrameLayout layout_;
};

}  // namespace

std::unique_ptr<Frames> frames_from(std::unique_ptr<ChunkSource> chunks, StoredAxes axes,
                                    std::span<const std::size_t> frames, Crop crop) {
  return std::make_unique<ChunkFrames>(std::move(chunks), axes, frames, crop);
}

}  // namespace sinoflow::loaders
