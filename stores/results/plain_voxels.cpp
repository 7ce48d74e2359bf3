#include <algorithm>
#include <cstring>

#include "formats/storage/bulk_file.hpp"
#include "runtime/core/buffer.hpp"
#include "stores/results/saved_voxels.hpp"

namespace sinoflow::stores {
namespace {

/// Where the lines of slices take turns in the file, they are gathered in this much memory, which the streams
/// share.
constexpr Bytes gathering_bytes = 2_MiB;
constexpr Bytes gathering_per_waiting = 256_KiB;

Bytes staging_size(const SliceChunks& chunks, const IoLimits& limits) {
  if (chunks.keeps_slices_whole()) return 0;
  return std::max(chunks.line_bytes(),
                  std::min(gathering_bytes + limits.waiting * gathering_per_waiting, chunks.chunk_bytes()));
}

/// Lines of some sinograms that follow each other in the file.
struct Run {
  Bytes offset = 0;
  Range rows;
  /// Counted through `rows`, angle by angle.
  Range lines;
  /// Where they are gathered.
  std::span<std::byte> bytes;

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
        staging_(budget, owners::io_staging, staging_size(chunks, io::limits())),
        mappings_(budget.lease(owners::io_staging, use == BulkFile::Use::result
                                                       ? io::limits().mapped_bytes(chunks.slice_bytes())
                                                       : 0)) {
    if (use == BulkFile::Use::result) file_.reserve();
  }

  void write(const ConstBlock& block) override {
    if (chunks_.keeps_slices_whole())
      return file_.write_runs(block.slices.size(),
                              [&](std::size_t index) { return slice_in_file(block, index); });
    for_each_run(block.slices, [&](const Run& run) {
      for (std::size_t index = 0; index < run.lines.size(); ++index) {
        std::memcpy(&run.bytes[index * block.line_bytes()], run.line(block, index), block.line_bytes());
      }
      file_.write_whole(run.offset, run.bytes);
    });
  }

  void finish() override { file_.sync(); }

  void read(const Block& block) override {
    if (chunks_.keeps_slices_whole())
      return file_.read_runs(block.slices.size(),
                             [&](std::size_t index) { return slice_in_file(block, index); });
    for_each_run(block.slices, [&](const Run& run) {
      file_.read_whole(run.offset, run.bytes);
      for (std::size_t index = 0; index < run.lines.size(); ++index) {
        std::memcpy(run.line(block, index), &run.bytes[index * block.line_bytes()], block.line_bytes());
      }
    });
  }

 private:
  Bytes offset_of(std::size_t slice, std::size_t line) const {
    return places_[slice / chunks_.thickness()].offset + chunks_.offset_of(slice, line);
  }

  template <class Byte>
  FileRun<Byte> slice_in_file(const BasicBlock<Byte>& block, std::size_t index) const {
    return {offset_of(block.slices.begin + index, 0), block.slice(block.slices.begin + index)};
  }

  void for_each_run(Range slices, FunctionRef<void(const Run&)> action) const {
    const std::size_t held = staging_.size() / chunks_.line_bytes();
    const std::size_t lanes = std::min(held, io::limits().streams());
    const std::size_t room = held / lanes;
    while (!slices.empty()) {
      // Those that share a chunk with the first.
      const Range rows = slices.piece(slices.begin, chunks_.thickness() - slices.begin % chunks_.thickness());
      // Unless these rows fill the chunk, others lie between one angle and the next.
      const std::size_t all = chunks_.shape.angles * rows.size();
      const std::size_t adjoining = rows.size() == chunks_.thickness() ? all : rows.size();
      const std::size_t parts = divide_up(adjoining, room);
      io::for_each(all / adjoining * parts, lanes, [&](std::size_t task, std::size_t lane) {
        const std::size_t start = task / parts * adjoining;
        const Range lines = Range{start, start + adjoining}.piece(start + task % parts * room, room);
        action({offset_of(rows.begin + lines.begin % rows.size(), lines.begin / rows.size()), rows, lines,
                staging_.bytes().subspan(lane * room * chunks_.line_bytes(),
                                         lines.size() * chunks_.line_bytes())});
      });
      slices.begin = rows.end;
    }
  }

  SliceChunks chunks_;
  std::vector<ChunkPlace> places_;
  BulkFile file_;
  Buffer staging_;
  /// Mapped pages of a file count in the resident size.
  Lease mappings_;
};

}  // namespace

Bytes plain_voxels_bytes(const SliceChunks& chunks, const IoLimits& limits) {
  return Buffer::cost(staging_size(chunks, limits));
}

std::unique_ptr<Sink> plain_sink(const Draft& file, const SliceChunks& chunks, std::vector<ChunkPlace> places,
                                 MemoryBudget& budget) {
  return std::make_unique<PlainVoxels>(file, BulkFile::Use::result, chunks, std::move(places), budget);
}

std::unique_ptr<Source> plain_source(const Draft& file, const SliceChunks& chunks,
                                     std::vector<ChunkPlace> places, MemoryBudget& budget) {
  return std::make_unique<PlainVoxels>(file, BulkFile::Use::reading, chunks, std::move(places), budget);
}

}  // namespace sinoflow::stores
