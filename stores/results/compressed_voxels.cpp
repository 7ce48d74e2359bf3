#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "formats/arrays/chunk_pool.hpp"
#include "formats/codecs/compression.hpp"
#include "formats/storage/bulk_file.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/error.hpp"
#include "stores/results/saved_voxels.hpp"

namespace sinoflow::stores {
namespace {

constexpr Compression saved_compression{Compression::Codec::blosc_lz4, 5};
/// The HDF5 library stays open meanwhile, with its cache of the chunks' index.
constexpr Bytes open_file_bytes = 1_MiB;

ArrayLayout layout_of(const SliceChunks& chunks) {
  ArrayLayout layout{chunks.extent(), chunks.extent(), SampleType::of(chunks.dtype)};
  layout.chunk[chunks.axis()] = chunks.slices;
  return layout;
}

/// Blosc needs as much to undo its own blocks as to make them.
WorkspaceNeeds workspace_for(const SliceChunks& chunks) {
  return {.coding = {compressed_bound(chunks.chunk_bytes()),
                     compressor_bytes(saved_compression, chunks.chunk_bytes())}};
}

/// Chunks of several slices are gathered one at a time.
std::size_t workspaces_for(const SliceChunks& chunks, const IoLimits& limits) {
  return chunks.slices > 1 ? 1 : limits.lanes_for(workspace_for(chunks).cost());
}

struct CodingMemory {
  CodingMemory(const SliceChunks& chunks, MemoryBudget& budget)
      : open_file(budget.lease(owners::io_staging, open_file_bytes)),
        pool(budget, owners::io_staging, workspace_for(chunks), workspaces_for(chunks, io::limits())),
        chunk(budget, owners::io_staging, chunks.slices > 1 ? chunks.chunk_bytes() : 0) {}

  Lease open_file;
  ChunkPool pool;
  /// Where a chunk has several slices.
  Buffer chunk;
};

class CompressedSink : public Sink {
 public:
  CompressedSink(const Draft& file, const SliceChunks& chunks, std::unique_ptr<hdf5::Writer> writer,
                 FunctionRef<void(hdf5::Writer&)> annotate, MemoryBudget& budget)
      : chunks_(chunks),
        memory_(chunks, budget),
        writer_(std::move(writer)),
        sink_(writer_->create_chunked("/data", layout_of(chunks), saved_compression)),
        file_(file.path, file.final_path) {
    annotate(*writer_);
  }

  void write(const ConstBlock& block) override {
    if (chunks_.slices == 1)
      return store(block.slices, [&](std::size_t slice) { return block.slice(slice); });
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      const std::size_t left = chunks_.shape.slices(chunks_.pattern) - slice;
      const std::size_t depth = slice % chunks_.slices;
      // What lies past the volume's edge is stored too.
      if (depth == 0 && left < chunks_.slices) std::ranges::fill(memory_.chunk.bytes(), std::byte{});
      for (std::size_t line = 0; line < block.lines; ++line) {
        std::memcpy(memory_.chunk.data() + chunks_.offset_of(slice, line),
                    &block.slice(slice)[line * block.line_bytes()], block.line_bytes());
      }
      const std::size_t chunk = slice / chunks_.slices;
      if (depth + 1 == chunks_.slices || left == 1)
        store({chunk, chunk + 1}, [&](std::size_t /*chunk*/) { return memory_.chunk.bytes(); });
    }
  }

  void finish() override {
    sink_.reset();
    writer_->close();
    file_.sync();
  }

 private:
  void store(Range chunks, FunctionRef<std::span<const std::byte>(std::size_t)> values_of) {
    memory_.pool.for_each(chunks.size(), [&](std::size_t number, const Workspace& workspace) {
      Extent index(3);
      index[chunks_.axis()] = chunks.begin + number;
      sink_->write(index, values_of(chunks.begin + number), workspace.scratch);
    });
  }

  SliceChunks chunks_;
  CodingMemory memory_;
  std::unique_ptr<hdf5::Writer> writer_;
  std::unique_ptr<ChunkSink> sink_;
  BulkFile file_;
};

class CompressedSource : public Source {
 public:
  CompressedSource(const Draft& file, const SliceChunks& chunks, std::vector<ChunkPlace> places,
                   MemoryBudget& budget)
      : name_(file.final_path),
        chunks_(chunks),
        memory_(chunks, budget),
        places_(std::move(places)),
        file_(file.path, name_, BulkFile::Use::reading) {}

  void read(const Block& block) override {
    if (chunks_.slices == 1) return load(block.slices, [&](std::size_t slice) { return block.slice(slice); });
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      const std::size_t chunk = slice / chunks_.slices;
      if (std::exchange(held_, std::nullopt) != chunk)
        load({chunk, chunk + 1}, [&](std::size_t /*chunk*/) { return memory_.chunk.bytes(); });
      held_ = chunk;
      for (std::size_t line = 0; line < block.lines; ++line) {
        std::memcpy(&block.slice(slice)[line * block.line_bytes()],
                    memory_.chunk.data() + chunks_.offset_of(slice, line), block.line_bytes());
      }
    }
  }

 private:
  void load(Range chunks, FunctionRef<std::span<std::byte>(std::size_t)> values_of) {
    memory_.pool.for_each(chunks.size(), [&](std::size_t number, const Workspace& workspace) {
      load(chunks.begin + number, values_of(chunks.begin + number), workspace.scratch);
    });
  }

  void load(std::size_t chunk, std::span<std::byte> values, std::span<std::byte> room) {
    if (places_[chunk].size > room.size())
      throw Error(fmt::format("chunk {} of {} is damaged: it is too long", chunk, name_));
    const std::span<std::byte> stored = room.first(places_[chunk].size);
    file_.read(places_[chunk].offset, stored);
    try {
      decompress(Filter::blosc, stored, values);
    } catch (const Error& error) {
      throw Error(fmt::format("chunk {} of {} is damaged: {}", chunk, name_, error.what()));
    }
  }

  std::string name_;
  SliceChunks chunks_;
  CodingMemory memory_;
  /// The chunk that is in the memory.
  std::optional<std::size_t> held_;
  std::vector<ChunkPlace> places_;
  BulkFile file_;
};

}  // namespace

Bytes compressed_voxels_bytes(const SliceChunks& chunks, const IoLimits& limits) {
  return open_file_bytes + workspaces_for(chunks, limits) * workspace_for(chunks).cost() +
         (chunks.slices > 1 ? Buffer::cost(chunks.chunk_bytes()) : 0);
}

std::unique_ptr<Sink> compressed_sink(const Draft& file, const SliceChunks& chunks,
                                      std::unique_ptr<hdf5::Writer> writer,
                                      FunctionRef<void(hdf5::Writer&)> annotate, MemoryBudget& budget) {
  return std::make_unique<CompressedSink>(file, chunks, std::move(writer), annotate, budget);
}

std::unique_ptr<Source> compressed_source(const Draft& file, const SliceChunks& chunks,
                                          std::vector<ChunkPlace> places, MemoryBudget& budget) {
  return std::make_unique<CompressedSource>(file, chunks, std::move(places), budget);
}

}  // namespace sinoflow::stores
