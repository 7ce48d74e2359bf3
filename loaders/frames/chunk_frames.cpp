#include "loaders/frames/chunk_frames.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/arrays/samples.hpp"
#include "loaders/frames/layers.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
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
    if (count(all()) > most_chunks) {
      throw Error(fmt::format("the frames of {} lie in over {} chunks", chunks_->name(), most_chunks),
                  "Store them in larger chunks.");
    }
    // One chunk, which may be huge, has no use for a second decoder.
    (count(all()) > 1 ? layout_.staging.per_worker : layout_.staging.shared) =
        WorkspaceNeeds::to_read(*chunks_).cost();
    layout_.metadata = frames.size_bytes();
    find_absent_chunks();
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<Reader>(*this, budget, workers);
  }

 private:
  void find_absent_chunks() {
    const Tiles tiles = all();
    for (std::size_t number = 0; number < count(tiles); ++number) {
      const Tile tile = tile_of(tiles, number);
      const bool is_known = !layout_.absent.empty() && layout_.absent.back() == frames_[tile.frames.end - 1];
      if (is_known || chunks_->is_stored(index_of(tile))) continue;
      for (std::size_t frame = tile.frames.begin; frame < tile.frames.end; ++frame)
        layout_.absent.push_back(frames_[frame]);
    }
  }

  /// The chunks that a window lies in.
  struct Tiles {
    Range layers;
    Range rows;
    Range columns;
  };

  /// One chunk: the chosen frames in it, and its place in the grid.
  struct Tile {
    Range frames;
    std::size_t row = 0;
    std::size_t column = 0;
  };

  class Reader : public FrameReader {
   public:
    Reader(const ChunkFrames& frames, MemoryBudget& budget, Workers& workers)
        : frames_(frames),
          pool_(budget, owners::io_staging, workers, WorkspaceNeeds::to_read(*frames.chunks_),
                frames.layout_.staging.per_worker > 0 ? workers.count() : 1) {}

    void read(const FrameWindow& window) override {
      const Tiles tiles = frames_.tiles_of(window.frames, window.rows);
      pool_.for_each(count(tiles), [&](std::size_t number, const Workspace& workspace) {
        frames_.read(frames_.tile_of(tiles, number), window, workspace);
      });
    }

   private:
    const ChunkFrames& frames_;
    ChunkPool pool_;
  };

  static std::size_t count(const Tiles& tiles) {
    return tiles.layers.size() * tiles.rows.size() * tiles.columns.size();
  }

  Tiles tiles_of(Range frames, Range rows) const {
    const Layers& layers = layout_.layers.projection;
    return {
        {layers.index_of(frames.begin), layers.index_of(frames.end - 1) + 1},
        {(crop_.rows.begin + rows.begin) / chunk_.rows, divide_up(crop_.rows.begin + rows.end, chunk_.rows)},
        {crop_.columns.begin / chunk_.columns, divide_up(crop_.columns.end, chunk_.columns)}};
  }

  Tiles all() const { return tiles_of({0, frames_.size()}, {0, crop_.rows.size()}); }

  Tile tile_of(const Tiles& tiles, std::size_t number) const {
    const std::size_t line = number / tiles.columns.size();
    return {layout_.layers.projection[tiles.layers.begin + line / tiles.rows.size()],
            tiles.rows.begin + line % tiles.rows.size(), tiles.columns.begin + number % tiles.columns.size()};
  }

  Extent index_of(const Tile& tile) const {
    return axes_.to_stored(frames_[tile.frames.begin] / chunk_.angles, tile.row, tile.column);
  }

  void read(const Tile& tile, const FrameWindow& window, const Workspace& workspace) const {
    const Range frames = tile.frames.overlap(window.frames);
    try {
      if (!chunks_->read(index_of(tile), workspace.values, workspace.scratch) &&
          !std::ranges::binary_search(layout_.absent, frames_[frames.begin]))
        throw Error(fmt::format("a chunk of {} has vanished since the scan was opened", chunks_->name()));
    } catch (const Error& error) {
      throw Error(fmt::format("cannot read from frame {} on: {}", frames_[frames.begin], error.what()));
    }
    const SampleType sample = chunks_->layout().sample;
    const std::size_t top = tile.row * chunk_.rows;
    const std::size_t left = tile.column * chunk_.columns;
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

}  // namespace sinoflow
