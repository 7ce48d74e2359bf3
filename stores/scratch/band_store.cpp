#include "stores/scratch/band_store.hpp"

#include <optional>
#include <stdexcept>
#include <utility>

#include "stores/scratch/file_bands.hpp"
#include "stores/scratch/memory_bands.hpp"

namespace sinoflow {
namespace {

class Bands : public Source {
 public:
  Bands(BandLayout layout, std::shared_ptr<ScratchFile> scratch, MemoryBudget& budget)
      : layout_(std::move(layout)), scratch_(std::move(scratch)), in_memory_(layout_, budget) {
    if (scratch_)
      in_file_.emplace(scratch_->bands(), BulkFile::Use::scratch, layout_.staging_bytes(), budget);
  }

  void write(const ConstBlock& block) {
    in_memory_.write(block);
    if (in_file_) in_file_->write(block, scratch_->checksums());
  }

  void read(const Block& block) override {
    if (block.slices.begin < released_) throw std::logic_error("a slice was read after its release");
    in_memory_.read(block);
    if (in_file_) in_file_->read(block);
  }

  void release_before(std::size_t slice) override {
    in_memory_.release_before(slice);
    if (scratch_) scratch_->release_before(slice);
    released_ = slice;
  }

 private:
  BandLayout layout_;
  std::shared_ptr<ScratchFile> scratch_;
  MemoryBands in_memory_;
  std::optional<FileBands> in_file_;
  std::size_t released_ = 0;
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

std::unique_ptr<Store> make_band_store(const BandLayout& layout, std::shared_ptr<ScratchFile> scratch,
                                       MemoryBudget& budget) {
  return std::make_unique<BandStore>(std::make_unique<Bands>(layout, std::move(scratch), budget));
}

}  // namespace sinoflow
