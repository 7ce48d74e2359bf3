#include "loaders/chunk_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "loaders/gatherer.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

/// The part of a window that lies in one layer.
struct Share {
  const ChunkedArray* array = nullptr;
  const ChunkPlace* chunks = nullptr;
  /// Of the window, in their stored order.
  std::span<const std::size_t> frames;
  Range chunk_rows;
  /// Among the chunks that are decoded for this window.
  std::size_t first_task = 0;

  std::size_t chunk_count() const { return chunk_rows.size() * array->chunk_columns().size(); }
  std::size_t chunk_row(std::size_t index) const {
    return chunk_rows.begin + index / array->chunk_columns().size();
  }
  std::size_t chunk_column(std::size_t index) const {
    return array->chunk_columns().begin + index % array->chunk_columns().size();
  }
  const ChunkPlace& place(std::size_t index) const {
    return chunks[(chunk_rows.begin - array->chunk_rows().begin) * array->chunk_columns().size() + index];
  }
};

/// Calls `action(first sample in the chunk, samples, values)` for each line that one chunk of a share gives
/// to the window, in the order of the file.
template <class Action>
void for_each_line(const ChunkMap& map, const Share& share, std::size_t index, const Window& window,
                   const Action& action) {
  const Shape& chunk = share.array->chunk;
  const Crop& crop = share.array->crop;
  const std::size_t top = share.chunk_row(index) * chunk.rows;
  const std::size_t left = share.chunk_column(index) * chunk.columns;
  const Range rows = Range{top, top + chunk.rows}.overlap(
      {crop.rows.begin + window.rows.begin, crop.rows.begin + window.rows.end});
  const Range columns = Range{left, left + chunk.columns}.overlap(crop.columns);
  const Bytes indent = (columns.begin - crop.columns.begin) * size_of(share.array->sample.loaded());
  const auto give = [&](std::size_t line, std::size_t frame, std::size_t row) {
    action(line * chunk.columns + columns.begin - left, columns.size(),
           window.line(frame, row - crop.rows.begin) + indent);
  };
  if (share.array->order == Pattern::projection) {
    for (const std::size_t frame : share.frames) {
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        give(map.frames[frame].depth * chunk.rows + row - top, frame, row);
      }
    }
  } else {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (const std::size_t frame : share.frames) {
        give((row - top) * chunk.angles + map.frames[frame].depth, frame, row);
      }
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

  Bytes per_decoder() const {
    return bytes_for<std::byte>(decoding[0]) + bytes_for<std::byte>(decoding[1]) + bytes_for<std::byte>(line);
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
      scratch.gathering = std::max(scratch.gathering, Gatherer::staging_bytes(array.sample, columns));
    }
  }
  return scratch;
}

/// One worker's means of decoding chunks.
class Decoder {
 public:
  Decoder(MemoryBudget& budget, const Scratch& scratch)
      : state_(budget.lease("scan decoding", Buffer::cost(scratch.codecs))),
        memory_(budget, "scan decoding", scratch.per_decoder()) {
    Arena arena(memory_.bytes());
    buffers_ = {arena.take<std::byte>(scratch.decoding[0]), arena.take<std::byte>(scratch.decoding[1])};
    line_ = arena.take<std::byte>(scratch.line);
  }

  static Bytes cost(const Scratch& scratch) {
    return Buffer::cost(scratch.codecs) + Buffer::cost(scratch.per_decoder());
  }

  void read(const ChunkMap& map, const Share& share, std::size_t index, const Window& window) {
    const DecodedChunk chunk = decode(share, share.place(index));
    const SampleType sample = share.array->sample;
    for_each_line(map, share, index, window, [&](std::size_t first, std::size_t count, std::byte* values) {
      if (!chunk.shuffled) {
        convert_samples(&chunk.bytes[first * sample.size], sample, count, values);
      } else if (sample.needs_conversion()) {
        unshuffle(chunk.bytes, sample.size, first, count, line_.data());
        convert_samples(line_.data(), sample, count, values);
      } else {
        unshuffle(chunk.bytes, sample.size, first, count, values);
      }
    });
  }

 private:
  DecodedChunk decode(const Share& share, const ChunkPlace& place) {
    const ChunkedArray& array = *share.array;
    const bool is_open = file_ && file_->path().native() == array.file.native();
    const InputFile& file = is_open ? *file_ : file_.emplace(array.file);
    file.read(place.offset, buffers_[0].first(place.size));
    try {
      return array.encoding.decode(buffers_, place.size, place.skipped_filters, inflater_);
    } catch (const Error& error) {
      throw Error(
          fmt::format("the chunk at byte {} of {}, with frame {} of those that are loaded, is damaged: {}",
                      place.offset, array.name, share.frames.front(), error.what()));
    }
  }

  Lease state_;
  Buffer memory_;
  std::array<std::span<std::byte>, 2> buffers_;
  std::span<std::byte> line_;
  Inflater inflater_;
  std::optional<InputFile> file_;
};

class ChunkReader : public FrameReader {
 public:
  ChunkReader(const ChunkMap& map, const Scratch& scratch, MemoryBudget& budget, Workers& workers)
      : map_(map),
        workers_(workers),
        tables_(budget.lease("scan reading", table_bytes(map))),
        staging_(budget, "scan reading", scratch.gathering),
        gatherer_(staging_.bytes()) {
    order_.reserve(map.frames.size());
    encoded_.reserve(map.layers.size());
    for (std::size_t worker = 0; scratch.per_decoder() > 0 && worker < workers.count(); ++worker) {
      decoders_.push_back(std::make_unique<Decoder>(budget, scratch));
    }
  }

  static Staging staging(const ChunkMap& map, const Scratch& scratch) {
    return {table_bytes(map) + Buffer::cost(scratch.gathering),
            scratch.per_decoder() > 0 ? Decoder::cost(scratch) : 0};
  }

  void read(const Window& window) override {
    sort_frames(window.frames);
    encoded_.clear();
    gatherer_.clear();
    std::size_t tasks = 0;
    for (std::span<const std::size_t> left = order_; !left.empty();) {
      Share share = first_share(left, window.rows);
      left = left.subspan(share.frames.size());
      if (share.array->is_encoded()) {
        share.first_task = std::exchange(tasks, tasks + share.chunk_count());
        encoded_.push_back(share);
      } else {
        gather(share, window);
      }
    }
    gatherer_.flush();
    workers_.for_each(tasks, [&](std::size_t task, std::size_t worker) {
      const Share& share = *std::prev(std::ranges::upper_bound(encoded_, task, {}, &Share::first_task));
      decoders_[worker]->read(map_, share, task - share.first_task, window);
    });
  }

 private:
  static Bytes table_bytes(const ChunkMap& map) {
    return Buffer::cost(Gatherer::table_bytes + map.frames.size() * sizeof(std::size_t) +
                        map.layers.size() * sizeof(Share));
  }

  /// Frames of interleaved arrays are regrouped, so that each chunk is visited once and each file in turn.
  void sort_frames(Range frames) {
    order_.resize(frames.size());
    std::iota(order_.begin(), order_.end(), frames.begin);
    const auto place = [this](std::size_t frame) {
      return std::pair(map_.frames[frame].layer, map_.frames[frame].depth);
    };
    if (!std::ranges::is_sorted(order_, {}, place)) std::ranges::sort(order_, {}, place);
  }

  Share first_share(std::span<const std::size_t> frames, Range rows) const {
    const std::size_t layer = map_.frames[frames.front()].layer;
    std::size_t count = 1;
    while (count < frames.size() && map_.frames[frames[count]].layer == layer) ++count;
    const ChunkedArray& array = map_.arrays[map_.layers[layer].array];
    return {&array, &map_.chunks[map_.layers[layer].first_chunk], frames.first(count),
            array.chunk_rows(rows)};
  }

  void gather(const Share& share, const Window& window) {
    gatherer_.select(share.array->file, share.array->sample);
    for (std::size_t index = 0; index < share.chunk_count(); ++index) {
      const Bytes offset = share.place(index).offset;
      for_each_line(map_, share, index, window, [&](std::size_t first, std::size_t count, std::byte* values) {
        gatherer_.add(offset + first * share.array->sample.size, count, values);
      });
    }
  }

  const ChunkMap& map_;
  Workers& workers_;
  Lease tables_;
  Buffer staging_;
  Gatherer gatherer_;
  std::vector<std::unique_ptr<Decoder>> decoders_;
  std::vector<std::size_t> order_;
  std::vector<Share> encoded_;
};

class MappedFrames : public Frames {
 public:
  explicit MappedFrames(ChunkMap map) : map_(std::move(map)), scratch_(scratch_for(map_)) {
    map_.layers.shrink_to_fit();
    map_.chunks.shrink_to_fit();
    const ChunkedArray& first = map_.arrays.front();
    layout_.shape = {map_.frames.size(), first.crop.rows.size(), first.crop.columns.size()};
    layout_.dtype = first.sample.loaded();
    layout_.staging = ChunkReader::staging(map_, scratch_);
    layout_.metadata = std::span(map_.layers).size_bytes() + std::span(map_.chunks).size_bytes() +
                       std::span(map_.frames).size_bytes() + map_.arrays.capacity() * sizeof(ChunkedArray);
    for (const ChunkedArray& array : map_.arrays) account_for(array);
  }

  const FrameLayout& layout() const override { return layout_; }

  std::unique_ptr<FrameReader> open(MemoryBudget& budget, Workers& workers) const override {
    return std::make_unique<ChunkReader>(map_, scratch_, budget, workers);
  }

 private:
  void account_for(const ChunkedArray& array) {
    constexpr Bytes path_bytes = 1_KiB;  // A path keeps each of its parts as well.
    layout_.metadata += array.name.size() + path_bytes;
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

}  // namespace sinoflow
