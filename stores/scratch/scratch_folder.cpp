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
      in_file_.emplace(scratch_->bands(), BulkFile::Use::scratch, layout_.staging_bytes(), budget);
  }

  void write(const ConstBlock& block) {
    written_ += block.slices.size();
    lease_.resize(layout_.resident_when_written(written_));
    for (std::size_t band = 0; band < layout_.bands() && layout_.is_in_memory(band); ++band) {
      const Range pieces = layout_.pieces_of(band).overlap(block.slices);
      for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
        const std::span<const std::byte> bytes = piece_of(block, index, layout_, band);
        std::memcpy(piece(band, index), bytes.data(), bytes.size());
      }
    }
    if (in_file_) in_file_->write(block, scratch_->checksums());
  }

  void read(const Block& block) override {
    if (block.slices.begin < released_) throw std::logic_error("a slice was read after its release");
    const Range bands = bands_under(block, layout_);
    for (std::size_t band = bands.begin; band < bands.end && layout_.is_in_memory(band); ++band) {
      const Range pieces = pieces_wanted(block, layout_, band);
      for (std::size_t index = pieces.begin; index < pieces.end; ++index) {
        unpack_piece(piece(band, index), index, layout_, band, block);
      }
    }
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
