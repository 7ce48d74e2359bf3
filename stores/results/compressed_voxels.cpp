#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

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
Bytes library_bytes(const SliceChunks& chunks) {
  return Buffer::cost(compressor_bytes(saved_compression, chunks.chunk_bytes()) + open_file_bytes);
}

struct CodingMemory {
  CodingMemory(const SliceChunks& chunks, MemoryBudget& budget)
      : libraries(budget.lease(owners::io_staging, library_bytes(chunks))),
        stored(budget, owners::io_staging, compressed_bound(chunks.chunk_bytes())),
        chunk(budget, owners::io_staging, chunks.slices > 1 ? chunks.chunk_bytes() : 0) {}

  Lease libraries;
  Buffer stored;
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
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      if (chunks_.slices == 1) {
        store(slice, block.slice(slice));
        continue;
      }
      const std::size_t left = chunks_.shape.slices(chunks_.pattern) - slice;
      const std::size_t depth = slice % chunks_.slices;
      // What lies past the volume's edge is stored too.
      if (depth == 0 && left < chunks_.slices) std::ranges::fill(memory_.chunk.bytes(), std::byte{});
      for (std::size_t line = 0; line < block.lines; ++line) {
        std::memcpy(memory_.chunk.data() + chunks_.offset_of(slice, line),
                    &block.slice(slice)[line * block.line_bytes()], block.line_bytes());
      }
      if (depth + 1 == chunks_.slices || left == 1) store(slice / chunks_.slices, memory_.chunk.bytes());
    }
  }

  void finish() override {
    sink_.reset();
    writer_->close();
    file_.sync();
  }

 private:
  void store(std::size_t chunk, std::span<const std::byte> values) {
    Extent index(3);
    index[chunks_.axis()] = chunk;
    sink_->write(index, values, memory_.stored.bytes());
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
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      if (chunks_.slices == 1) {
        load(slice, block.slice(slice));
        continue;
      }
      const std::size_t chunk = slice / chunks_.slices;
      if (std::exchange(held_, std::nullopt) != chunk) load(chunk, memory_.chunk.bytes());
      held_ = chunk;
      for (std::size_t line = 0; line < block.lines; ++line) {
        std::memcpy(&block.slice(slice)[line * block.line_bytes()],
                    memory_.chunk.data() + chunks_.offset_of(slice, line), block.line_bytes());
      }
    }
  }

 private:
  void load(std::size_t chunk, std::span<std::byte> values) {
    if (places_[chunk].size > memory_.stored.size())
      throw Error(fmt::format("chunk {} of {} is damaged: it is too long", chunk, name_));
    const std::span<std::byte> stored = memory_.stored.bytes().first(places_[chunk].size);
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

Bytes compressed_voxels_bytes(const SliceChunks& chunks) {
  return library_bytes(chunks) + Buffer::cost(compressed_bound(chunks.chunk_bytes())) +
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
