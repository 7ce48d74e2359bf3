#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "formats/compression.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"
#include "stores/bulk_file.hpp"
#include "stores/saved_voxels.hpp"

namespace sinoflow {
namespace {

constexpr Compression compression{Compression::Codec::blosc_lz4, 5};
/// The HDF5 library stays open meanwhile, with its cache of the chunks' index.
constexpr Bytes open_file_bytes = 1_MiB;

std::size_t axis_of(Pattern pattern) { return pattern == Pattern::projection ? 0 : 1; }

ArrayLayout layout_of(const SliceChunks& chunks) {
  const Extent extent{chunks.shape.angles, chunks.shape.rows, chunks.shape.columns};
  ArrayLayout layout{extent, extent, SampleType::of(chunks.dtype)};
  layout.chunk[axis_of(chunks.pattern)] = chunks.slices;
  return layout;
}

/// Blosc needs as much to undo its own blocks as to make them.
Bytes library_bytes(const SliceChunks& chunks) {
  return Buffer::cost(compressor_bytes(compression, chunks.chunk_bytes()) + open_file_bytes);
}

class CompressedVoxels : public SavedVoxels {
 public:
  CompressedVoxels(SavedFile file, const SliceChunks& chunks, MemoryBudget& budget)
      : chunks_(chunks),
        libraries_(budget.lease("saved result", library_bytes(chunks))),
        stored_(budget, "saved result", compressed_bound(chunks.chunk_bytes())),
        saved_(std::move(file)),
        sink_(saved_.writer->create_chunked("/data", layout_of(chunks), compression)),
        file_(saved_.path, saved_.name, BulkFile::Use::result) {
    saved_.annotate_voxels();
    if (chunks.slices > 1) chunk_ = Buffer(budget, "saved result", chunks.chunk_bytes());
  }

  void write(const ConstBlock& block) override {
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      if (chunks_.slices == 1) {
        store(slice, block.slice(slice));
        continue;
      }
      const std::size_t left = chunks_.shape.slices(chunks_.pattern) - slice;
      const std::size_t depth = slice % chunks_.slices;
      // What lies past the volume's edge is stored too.
      if (depth == 0 && left < chunks_.slices) std::ranges::fill(chunk_.bytes(), std::byte{});
      for (std::size_t line = 0; line < block.lines; ++line) {
        std::memcpy(chunk_.data() + chunks_.offset_of(slice, line),
                    &block.slice(slice)[line * block.line_bytes()], block.line_bytes());
      }
      if (depth + 1 == chunks_.slices || left == 1) store(slice / chunks_.slices, chunk_.bytes());
    }
  }

  void finish() override {
    sink_.reset();
    places_ = saved_.writer->locate_chunks("/data", layout_of(chunks_), axis_of(chunks_.pattern));
    saved_.writer->close();
    file_.sync();
  }

  void read(const Block& block) override {
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      if (chunks_.slices == 1) {
        load(slice, block.slice(slice));
        continue;
      }
      const std::size_t chunk = slice / chunks_.slices;
      if (std::exchange(held_, std::nullopt) != chunk) load(chunk, chunk_.bytes());
      held_ = chunk;
      for (std::size_t line = 0; line < block.lines; ++line) {
        std::memcpy(&block.slice(slice)[line * block.line_bytes()],
                    chunk_.data() + chunks_.offset_of(slice, line), block.line_bytes());
      }
    }
  }

 private:
  void store(std::size_t chunk, std::span<const std::byte> values) {
    Extent index(3);
    index[axis_of(chunks_.pattern)] = chunk;
    sink_->write(index, values, stored_.bytes());
  }

  void load(std::size_t chunk, std::span<std::byte> values) {
    const std::span<std::byte> stored = stored_.bytes().first(places_[chunk].size);
    file_.read(places_[chunk].offset, stored);
    try {
      decompress(Framing::blosc, stored, values);
    } catch (const Error& error) {
      throw Error(fmt::format("chunk {} of {} is damaged: {}", chunk, saved_.name, error.what()));
    }
  }

  SliceChunks chunks_;
  Lease libraries_;
  Buffer stored_;
  /// Where a chunk has several slices: the one being filled, and later the one that is `held_`.
  Buffer chunk_;
  std::optional<std::size_t> held_;
  SavedFile saved_;
  std::unique_ptr<ChunkSink> sink_;
  BulkFile file_;
  std::vector<ChunkPlace> places_;
};

}  // namespace

Bytes compressed_voxels_bytes(const SliceChunks& chunks) {
  return library_bytes(chunks) + Buffer::cost(compressed_bound(chunks.chunk_bytes())) +
         (chunks.slices > 1 ? Buffer::cost(chunks.chunk_bytes()) : 0);
}

std::unique_ptr<SavedVoxels> compressed_voxels(SavedFile file, const SliceChunks& chunks,
                                               MemoryBudget& budget) {
  return std::make_unique<CompressedVoxels>(std::move(file), chunks, budget);
}

}  // namespace sinoflow
