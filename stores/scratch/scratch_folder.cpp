#include "stores/scratch/scratch_folder.hpp"

#include <optional>
#include <stdexcept>
#include <utility>

#include "runtime/core/block.hpp"
#include "runtime/core/budget.hpp"
#include "runtime/plan/band_layout.hpp"
#include "stores/scratch/file_bands.hpp"

namespace sinoflow::stores {
namespace {

/// Holds a volume between two sections: in memory as far as the layout says, and the rest in `scratch`. The
/// lease grows as the bands in memory are written, and shrinks as they are read.
class Bands : public Source {
 public:
  Bands(BandLayout layout, std::shared_ptr<ScratchFile> scratch, MemoryBudget& budget)
      : layout_(std::move(layout)),
        scratch_(std::move(scratch)),
        lease_(budget.lease(owners::stores, 0)),
        mapping_(layout_.memory_bytes(), layout_.pages) {
    if (scratch_)
      in_file_.emplace(scratch_->bands(), BulkFile::Use::scratch, layout_.staging_bytes(io::limits()),
                       budget);
  }

  void write(const ConstBlock& block) {
    written_ += block.slices.size();
    lease_.resize(layout_.resident_when_written(written_));
    const auto copy = [&](std::size_t band, std::size_t index) {
      std::ranges::copy(piece_of(block, index, layout_, band), piece(band, index));
    };
    const auto pieces = [&](std::size_t band) { return layout_.pieces_of(band).overlap(block.slices); };
    const Range bands = layout_.transposes() ? Range{0, layout_.bands()} : bands_under(block, layout_);
    if (in_file_) in_file_->write(block, scratch_->checksums());
    for_each_piece_in_memory(bands, pieces, copy);
  }

  void read(const Block& block) override {
    if (block.slices.begin < released_) throw std::logic_error("a slice was read after its release");
    for_each_piece_in_memory(
        bands_under(block, layout_), [&](std::size_t band) { return pieces_wanted(block, layout_, band); },
        [&](std::size_t band, std::size_t index) {
          unpack_piece(piece(band, index), index, layout_, band, block);
        });
    if (in_file_) in_file_->read(block);
  }

  void release_before(std::size_t slice) override {
    if (const Bytes freed = layout_.freed_when_read(slice); freed > freed_) {
      mapping_.discard(freed_, freed - freed_);
      freed_ = freed;
      lease_.resize(layout_.memory_bytes() - freed);
    }
    if (scratch_) scratch_->release_before(slice);
    released_ = slice;
  }

 private:
  /// One thread could not copy, and bring fresh pages in, as fast as a GPU needs.
  void for_each_piece_in_memory(Range bands, FunctionRef<Range(std::size_t)> pieces_of,
                                FunctionRef<void(std::size_t, std::size_t)> visit) const {
    constexpr Bytes per_task = 1_MiB;
    bands = bands.overlap({0, layout_.bands_in_memory});
    if (bands.empty()) return;
    std::size_t most = 1;
    for (std::size_t band = bands.begin; band < bands.end; ++band)
      most = std::max(most, pieces_of(band).size());
    const Range all{0, bands.size() * most};
    const std::size_t step = divide_up(per_task, layout_.piece_bytes(0));
    io::for_each(divide_up(all.size(), step), [&](std::size_t task) {
      const Range own = all.piece(task * step, step);
      for (std::size_t number = own.begin; number < own.end; ++number) {
        const std::size_t band = bands.begin + number / most;
        if (const Range pieces = pieces_of(band); number % most < pieces.size())
          visit(band, pieces.begin + number % most);
      }
    });
  }

  std::byte* piece(std::size_t band, std::size_t index) const {
    return mapping_.bytes().data() + layout_.memory_offset(band) +
           (index - layout_.pieces_of(band).begin) * layout_.piece_bytes(band);
  }

  BandLayout layout_;
  std::shared_ptr<ScratchFile> scratch_;
  Lease lease_;
  Mapping mapping_;
  std::optional<FileBands> in_file_;
  std::size_t written_ = 0;
  std::size_t released_ = 0;
  Bytes freed_ = 0;
};

class BandStore : public Store {
 public:
  explicit BandStore(std::unique_ptr<Bands> bands) : bands_(std::move(bands)) {}

  void write(const ConstBlock& block) override { bands_->write(block); }
  void finish() override {}
  std::unique_ptr<Source> into_source() && override { return std::move(bands_); }

 private:
  std::unique_ptr<Bands> bands_;
};

}  // namespace

std::unique_ptr<Store> ScratchFolder::make_store(const BandLayout& layout, MemoryBudget& budget) {
  newest_ = layout.spills() ? std::make_shared<ScratchFile>(layout, folder_) : nullptr;
  return std::make_unique<BandStore>(std::make_unique<Bands>(layout, newest_, budget));
}

}  // namespace sinoflow::stores
