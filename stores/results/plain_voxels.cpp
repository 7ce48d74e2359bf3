#include <algorithm>
#include <cstring>

#include "formats/storage/bulk_file.hpp"
#include "runtime/core/buffer.hpp"
#include "stores/results/saved_voxels.hpp"

namespace sinoflow::stores {
namespace {

/// Where the lines of slices take turns in the file, they are gathered into requests of up to this size.
constexpr Bytes gathering_bytes = 2_MiB;

Bytes staging_size(const SliceChunks& chunks) {
  if (chunks.keeps_slices_whole()) return 0;
  return std::max(chunks.line_bytes(), std::min(gathering_bytes, chunks.chunk_bytes()));
}

/// Lines of some sinograms that follow each other in the file.
struct Run {
  Bytes offset = 0;
  std::span<std::byte> bytes;
  Range rows;
  /// Counted through `rows`, angle by angle.
  Range lines;

  template <class Byte>
  Byte* line(const BasicBlock<Byte>& block, std::size_t index) const {
    return block.line((lines.begin + index) / rows.size(), rows.begin + (lines.begin + index) % rows.size());
  }
};

class PlainVoxels : public Sink, public Source {
 public:
  PlainVoxels(const Draft& file, BulkFile::Use use, const SliceChunks& chunks, std::vector<ChunkPlace> places,
              MemoryBudget& budget)
      : chunks_(chunks),
        places_(std::move(places)),
        file_(file.path, file.final_path, use),
        staging_(budget, owners::io_staging, staging_size(chunks)) {}

  void write(const ConstBlock& block) override {
    if (chunks_.keeps_slices_whole()) {
      for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
        file_.write(offset_of(slice, 0), block.slice(slice));
      }
      return;
    }
    for_each_run(block.slices, [&](const Run& run) {
      for (std::size_t index = 0; index < run.lines.size(); ++index) {
        std::memcpy(&run.bytes[index * block.line_bytes()], run.line(block, index), block.line_bytes());
      }
      file_.write(run.offset, run.bytes);
    });
  }

  void finish() override { file_.sync(); }

  void read(const Block& block) override {
    if (chunks_.keeps_slices_whole()) {
      for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
        file_.read(offset_of(slice, 0), block.slice(slice));
      }
      return;
    }
    for_each_run(block.slices, [&](const Run& run) {
      file_.read(run.offset, run.bytes);
      for (std::size_t index = 0; index < run.lines.size(); ++index) {
        std::memcpy(run.line(block, index), &run.bytes[index * block.line_bytes()], block.line_bytes());
      }
    });
  }

 private:
  Bytes offset_of(std::size_t slice, std::size_t line) const {
    return places_[slice / chunks_.thickness()].offset + chunks_.offset_of(slice, line);
  }

  template <class Action>
  void for_each_run(Range slices, const Action& action) const {
    const std::size_t room = staging_.size() / chunks_.line_bytes();
    while (!slices.empty()) {
      // Those that share a chunk with the first.
      const Range rows = slices.piece(slices.begin, chunks_.thickness() - slices.begin % chunks_.thickness());
      const Range all{0, chunks_.shape.angles * rows.size()};
      for (std::size_t first = 0; first < all.end;) {
        // Unless these rows fill the chunk, others lie between one angle and the next.
        const std::size_t adjoining =
            rows.size() == chunks_.thickness() ? room : rows.size() - first % rows.size();
        const Range lines = all.piece(first, std::min(room, adjoining));
        action(Run{offset_of(rows.begin + first % rows.size(), first / rows.size()),
                   staging_.bytes().first(lines.size() * chunks_.line_bytes()), rows, lines});
        first = lines.end;
      }
      slices.begin = rows.end;
    }
  }

  SliceChunks chunks_;
  std::vector<ChunkPlace> places_;
  BulkFile file_;
  Buffer staging_;
};

}  // namespace

Bytes plain_voxels_bytes(const SliceChunks& chunks) { return Buffer::cost(staging_size(chunks)); }

std::unique_ptr<Sink> plain_sink(const Draft& file, const SliceChunks& chunks, std::vector<ChunkPlace> places,
                                 MemoryBudget& budget) {
  return std::make_unique<PlainVoxels>(file, BulkFile::Use::result, chunks, std::move(places), budget);
}

std::unique_ptr<Source> plain_source(const Draft& file, const SliceChunks& chunks,
                                     std::vector<ChunkPlace> places, MemoryBudget& budget) {
  return std::make_unique<PlainVoxels>(file, BulkFile::Use::reading, chunks, std::move(places), budget);
}

}  // namespace sinoflow::stores
