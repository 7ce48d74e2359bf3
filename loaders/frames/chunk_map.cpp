#include "loaders/frames/chunk_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/codecs/shuffle.hpp"
#include "loaders/frames/gatherer.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

using Piece = ChunkMap::Piece;

/// A chunk, by its place in its layer.
struct GridPlace {
  std::size_t row = 0;
  std::size_t column = 0;
};

/// The part of a window that lies in one layer.
struct Share {
  const ChunkedArray* array = nullptr;
  const ChunkPlace* chunks = nullptr;
  std::size_t first_frame = 0;
  /// Of the window, in their stored order.
  std::span<const Piece* const> pieces;
  Range chunk_rows;
  /// Among the chunks that are decoded for this window.
  std::size_t first_task = 0;

  std::size_t chunk_count() const { return chunk_rows.size() * array->chunk_columns().size(); }
  GridPlace chunk(std::size_t index) const {
    const Range columns = array->chunk_columns();
    return {chunk_rows.begin + index / columns.size(), columns.begin + index % columns.size()};
  }
  bool needs(GridPlace chunk) const {
    return chunk_rows.contains({chunk.row, chunk.row + 1}) &&
           array->chunk_columns().contains({chunk.column, chunk.column + 1});
  }
  const ChunkPlace& place(GridPlace chunk) const {
    const Range columns = array->chunk_columns();
    return chunks[(chunk.row - array->chunk_rows().begin) * columns.size() + chunk.column - columns.begin];
  }
  /// Modules may be cut from one stored frame, and so have chunks in common.
  auto stored_layer() const { return std::pair(array->identity, first_frame); }
};

/// Calls `action(first sample in the chunk, samples, values)` for each line that one chunk of a share gives
/// to the window, in the order of the file.
template <class Action>
void for_each_line(const Share& share, GridPlace place, const FrameWindow& window, const Action& action) {
  const ChunkedArray& array = *share.array;
  const Shape& chunk = array.chunk;
  const std::size_t top = place.row * chunk.rows;
  const std::size_t left = place.column * chunk.columns;
  const Range rows = Range{top, top + chunk.rows}.overlap(array.stored_rows(window.rows));
  const Range columns = Range{left, left + chunk.columns}.overlap(array.crop.columns);
  const Bytes indent =
      (array.corner.column + columns.begin - array.crop.columns.begin) * size_of(array.sample.loaded());
  const auto give = [&](std::size_t line, std::size_t frame, std::size_t row) {
    action(line * chunk.columns + columns.begin - left, columns.size(),
           window.line(frame, array.corner.row + row - array.crop.rows.begin) + indent);
  };
  if (array.order == Pattern::projection) {
    for (const Piece* piece : share.pieces) {
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        give(piece->depth * chunk.rows + row - top, piece->frame, row);
      }
    }
  } else {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (const Piece* piece : share.pieces)
        give((row - top) * chunk.angles + piece->depth, piece->frame, row);
    }
  }
}

/// The sizes of a reader's memory.
struct Scratch {
  Bytes gathering = 0;
  /// For each worker. All are 0 where no array is encoded.
  std::array<Bytes, 2> decoding{};
  Bytes line = 0;
  /// What the codecs allocate by themselves.
  Bytes codecs = 0;

  WorkspaceNeeds workspace() const {
    const Bytes buffers = bytes_for<std::byte>(decoding[0]) + bytes_for<std::byte>(decoding[1]);
    return {.coding = {buffers + bytes_for<std::byte>(line), codecs}};
  }
};

Scratch scratch_for(const ChunkMap& map) {
  std::vector<Bytes> largest_stored(map.arrays.size());
  for (const ChunkMap::Layer& layer : map.layers) {
    const ChunkedArray& array = map.arrays[layer.array];
    const std::size_t count = array.chunk_rows().size() * array.chunk_columns().size();
    for (const ChunkPlace& place : std::span(map.chunks).subspan(layer.first_chunk, count)) {
      largest_stored[layer.array] = std::max<Bytes>(largest_stored[layer.array], place.size);
    }
  }
  Scratch scratch;
  for (std::size_t index = 0; index < map.arrays.size(); ++index) {
    const ChunkedArray& array = map.arrays[index];
    const std::size_t columns = array.crop.columns.size();
    if (array.is_encoded()) {
      const std::array<Bytes, 2> sizes = array.encoding.buffer_sizes(largest_stored[index]);
      scratch.decoding = {std::max(scratch.decoding[0], sizes[0]), std::max(scratch.decoding[1], sizes[1])};
      scratch.line = std::max(scratch.line, columns * array.sample.size);
      scratch.codecs = std::max(scratch.codecs, array.encoding.codec_bytes());
    } else {
      scratch.gathering = std::max(scratch.gathering, Gatherer::conversion_bytes(array.sample, columns));
    }
  }
  return scratch;
}

/// The result lies in `buffers`.
DecodedChunk decode_chunk(const Share& share, const ChunkPlace& place, const InputFile& input,
                          FilterChain::Buffers buffers) {
  const ChunkedArray& array = *share.array;

  try {
    input.read(place.offset, buffers[0].first(place.size));
    return array.encoding.decode_but_shuffle(buffers, place.size, place.skipped_filters);
  } catch (const Error& error) {
    throw Error(fmt::format("frame {} of {} is damaged, in the chunk at byte {}: {}",
                            share.first_frame + share.pieces.front()->depth, array.name, place.offset,
                            error.what()));
  }
}

void deliver(const DecodedChunk& chunk, const Share& share, GridPlace place, const FrameWindow& window,
             std::byte* spare_line) {
  const SampleType sample = share.array->sample;
  for_each_line(share, place, window, [&](std::size_t first, std::size_t count, std::byte* values) {
    if (!chunk.shuffled) return convert_samples(&chunk.bytes[first * sample.size], sample, count, values);
    unshuffle(chunk.bytes, sample.size, first, count, sample.needs_conversion() ? spare_line : values);
    if (sample.needs_conversion()) convert_samples(spare_line, sample, count, values);
  });
}

class ChunkReader : public FrameReader {
 public:
  ChunkReader(const ChunkMap& map, const Scratch& scratch, MemoryBudget& budget)
      : map_(map),
        scratch_(scratch),
        tables_(budget.lease(owners::io_staging, table_bytes(map))),
        gatherer_(budget, scratch.gathering,
                  Gatherer::outgrows_cache(
                      Volume{.shape = map.shape, .dtype = map.arrays.front().sample.loaded()}.bytes(),
                      budget.limit())),
        pool_(budget, scratch.workspace()),
        files_(pool_.workspaces()) {
    order_.reserve(map.pieces.size());
    encoded_.reserve(map.layers.size());
  }

  static Staging staging(const ChunkMap& map, const Scratch& scratch) {
    return Staging{table_bytes(map)} + Gatherer::staging(scratch.gathering) +
           Staging::for_each_task(scratch.workspace().cost());
  }

  void read(const FrameWindow& window) override {
    if (map_.gap_value) fill(window, *map_.gap_value);
    sort_pieces(window.frames);
    encoded_.clear();
    gatherer_.clear();
    std::size_t tasks = 0;
    for (std::span<const Piece* const> left = order_; !left.empty();) {
      Share share = first_share(left, window.rows);
      left = left.subspan(share.pieces.size());
      if (share.chunk_rows.empty()) continue;
      if (share.array->is_encoded()) {
        share.first_task = std::exchange(tasks, tasks + share.chunk_count());
        encoded_.push_back(share);
      } else {
        gather(share, window);
      }
    }
    gatherer_.flush();
    pool_.for_each(tasks,
                   [&](std::size_t task, const Workspace& workspace) { decode(task, window, workspace); });
  }

 private:
  static Bytes table_bytes(const ChunkMap& map) {
    return Buffer::cost(map.pieces.size() * sizeof(void*) + map.layers.size() * sizeof(Share));
  }

  void fill(const FrameWindow& window, float value) const {
    with_type(map_.arrays.front().sample.loaded(), [&]<class T>(T /*zero*/) {
      for (std::size_t frame = window.frames.begin; frame < window.frames.end; ++frame) {
        for (std::size_t row = window.rows.begin; row < window.rows.end; ++row)
          std::fill_n(reinterpret_cast<T*>(window.line(frame, row)), map_.shape.columns,
                      static_cast<T>(value));
      }
    });
  }

  /// Pieces are regrouped, so that each chunk is visited once and each file in turn.
  void sort_pieces(Range frames) {
    order_.clear();
    for (auto piece = std::ranges::lower_bound(map_.pieces, frames.begin, {}, &Piece::frame);
         piece != map_.pieces.end() && piece->frame < frames.end; ++piece) {
      order_.push_back(&*piece);
    }
    const auto place = [this](const Piece* piece) {
      return std::tuple(map_.array_of(*piece).identity, map_.layers[piece->layer].first_frame, piece->layer,
                        piece->depth);
    };
    if (!std::ranges::is_sorted(order_, {}, place)) std::ranges::sort(order_, {}, place);
  }

  Share first_share(std::span<const Piece* const> pieces, Range rows) const {
    std::size_t count = 1;
    while (count < pieces.size() && pieces[count]->layer == pieces.front()->layer) ++count;
    const ChunkMap::Layer& layer = map_.layers[pieces.front()->layer];
    const ChunkedArray& array = map_.arrays[layer.array];
    return {&array, &map_.chunks[layer.first_chunk], layer.first_frame, pieces.first(count),
            array.chunk_rows(array.stored_rows(rows))};
  }

  /// Of the shares that need a chunk, the first decodes it for all.
  void decode(std::size_t task, const FrameWindow& window, const Workspace& workspace) {
    const Share& own = *std::prev(std::ranges::upper_bound(encoded_, task, {}, &Share::first_task));
    const GridPlace place = own.chunk(task - own.first_task);
    const std::span<const Share> alike(
        std::ranges::lower_bound(encoded_, own.stored_layer(), {}, &Share::stored_layer),
        std::ranges::upper_bound(encoded_, own.stored_layer(), {}, &Share::stored_layer));
    if (&*std::ranges::find_if(alike, [&](const Share& share) { return share.needs(place); }) != &own) return;
    Arena arena(workspace.scratch);
    const std::array buffers{arena.take<std::byte>(scratch_.decoding[0]),
                             arena.take<std::byte>(scratch_.decoding[1])};
    std::byte* const line = arena.take<std::byte>(scratch_.line).data();
    const DecodedChunk chunk =
        decode_chunk(own, own.place(place), files_.open(workspace.number, own.array->file), buffers);
    for (const Share& share : alike) {
      if (share.needs(place)) deliver(chunk, share, place, window, line);
    }
  }

  void gather(const Share& share, const FrameWindow& window) {
    gatherer_.select(share.array->file, share.array->sample);
    for (std::size_t index = 0; index < share.chunk_count(); ++index) {
      const GridPlace chunk = share.chunk(index);
      const Bytes offset = share.place(chunk).offset;
      for_each_line(share, chunk, window, [&](std::size_t first, std::size_t count, std::byte* values) {
        gatherer_.add(offset + first * share.array->sample.size, count, values);
      });
    }
  }

  const ChunkMap& map_;
  const Scratch& scratch_;
  Lease tables_;
  Gatherer gatherer_;
  ChunkPool pool_;
  LaneFiles files_;
  std::vector<const Piece*> order_;
  std::vector<Share> encoded_;
};

Layers frame_layers(const ChunkMap& map) {
  if (std::ranges::none_of(map.arrays, &ChunkedArray::is_encoded)) return {};
  std::vector<std::size_t> chunk_of;
  chunk_of.reserve(map.pieces.size());
  for (const Piece& piece : map.pieces) {
    // A plain piece is read by itself, as if it had a chunk of its own.
    chunk_of.push_back(map.array_of(piece).is_encoded() ? piece.layer : map.layers.size() + chunk_of.size());
  }
  const Layers of_pieces = layers_of(chunk_of);
  Layers layers{{0}};
  for (const std::size_t cut : std::span(of_pieces.cuts).subspan(1)) {
    const std::size_t frame = map.pieces[cut - 1].frame;
    if (cut == map.pieces.size() || map.pieces[cut].frame != frame) layers.cuts.push_back(frame + 1);
  }
  return layers;
}

Layers row_layers(const ChunkMap& map) {
  if (std::ranges::none_of(map.arrays, &ChunkedArray::is_encoded)) return {};
  Layers layers{{0}};
  for (std::size_t row = 1; row <= map.shape.rows; ++row) {
    const auto cuts_a_chunk = [row](const ChunkedArray& array) {
      const Range around = array.stored_rows({row - 1, row + 1});
      return array.is_encoded() && around.size() == 2 && array.chunk_rows(around).size() == 1;
    };
    if (std::ranges::none_of(map.arrays, cuts_a_chunk)) layers.cuts.push_back(row);
  }
  return layers;
}

/// A compressed chunk that is written anew gets another size, or another place.
std::vector<std::uint64_t> stamps_of(const ChunkMap& map) {
  if (!std::ranges::all_of(map.arrays, &ChunkedArray::is_encoded)) return {};
  std::vector<std::uint64_t> stamps(map.shape.angles);
  for (const ChunkMap::Piece& piece : map.pieces) {
    const ChunkedArray& array = map.array_of(piece);
    for (const ChunkPlace& chunk : std::span(map.chunks)
                                       .subspan(map.layers[piece.layer].first_chunk,
                                                array.chunk_rows().size() * array.chunk_columns().size()))
      stamps[piece.frame] += (chunk.offset + 1) * (chunk.size + 1);
  }
  return stamps;
}

class MappedFrames : public Frames {
 public:
  explicit MappedFrames(ChunkMap map) : map_(std::move(map)), scratch_(scratch_for(map_)) {
    map_.layers.shrink_to_fit();
    map_.chunks.shrink_to_fit();
    map_.pieces.shrink_to_fit();
    layout_.shape = map_.shape;
    layout_.dtype = map_.arrays.front().sample.loaded();
    layout_.layers = {frame_layers(map_), row_layers(map_)};
    layout_.staging = ChunkReader::staging(map_, scratch_);
    layout_.stamps = stamps_of(map_);
    layout_.metadata = 3 * std::span(layout_.stamps).size_bytes() + std::span(map_.layers).size_bytes() +
                       std::span(map_.chunks).size_bytes() + std::span(map_.pieces).size_bytes() +
                       map_.arrays.capacity() * sizeof(ChunkedArray);
    for (const ChunkedArray& array : map_.arrays) account_for(array);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& /*workers*/) const override {
    return std::make_unique<ChunkReader>(map_, scratch_, budget);
  }

 private:
  void account_for(const ChunkedArray& array) {
    layout_.metadata += array.name.size() + array.file.size();
    const Shape& chunk = array.chunk;
    if (array.is_encoded()) {
      auto& [frames, rows] = layout_.granule;
      frames = std::max(frames, std::min(chunk.angles, layout_.shape.angles));
      rows = std::max(rows, std::min(chunk.rows, layout_.shape.rows));
      return;
    }
    // Only a chunk that is one slice thick keeps that slice together, whatever the order of the axes.
    const bool by_sinogram = chunk.angles > 1 && (chunk.rows == 1 || array.order == Pattern::sinogram);
    (by_sinogram ? layout_.scattered.projection : layout_.scattered.sinogram) = true;
  }

  ChunkMap map_;
  Scratch scratch_;
  FrameLayout layout_;
};

}  // namespace

std::unique_ptr<Frames> frames_from(ChunkMap map) { return std::make_unique<MappedFrames>(std::move(map)); }

}  // namespace sinoflow::loaders
