#include "stores/scratch/band_store.hpp"

#include <optional>

#include "stores/scratch/file_bands.hpp"
#include "stores/scratch/memory_bands.hpp"

namespace sinoflow {
namespace {

struct Bands {
  Bands(BandLayout planned, std::shared_ptr<ScratchFile> file, MemoryBudget& budget)
      : layout(std::move(planned)), scratch(std::move(file)), in_memory(layout, budget) {
    if (scratch) in_file.emplace(scratch->bands(), BulkFile::Use::scratch, layout.staging_bytes(), budget);
  }

  BandLayout layout;
  std::shared_ptr<ScratchFile> scratch;
  MemoryBands in_memory;
  std::optional<FileBands> in_file;
};

class BandSource : public Source {
 public:
  explicit BandSource(std::unique_ptr<Bands> bands) : bands_(std::move(bands)) {}

  void read(const Block& block) override {
    if (block.slices.begin < released_) throw std::logic_error("a slice was read after its release");
    bands_->in_memory.read(block);
    if (bands_->in_file) bands_->in_file->read(block);
  }

  void release_before(std::size_t slice) override {
    bands_->in_memory.release_before(slice);
    if (bands_->scratch) bands_->scratch->release_before(slice);
    released_ = slice;
  }

 private:
  std::unique_ptr<Bands> bands_;
  std::size_t released_ = 0;
};

class BandStore : public Store {
 public:
  explicit BandStore(std::unique_ptr<Bands> bands) : bands_(std::move(bands)) {}

  void write(const ConstBlock& block) override {
    bands_->in_memory.write(block);
    if (bands_->in_file) bands_->in_file->write(block, bands_->scratch->checksums());
  }

  void finish() override {}

  std::unique_ptr<Source> into_source() && override {
    return std::make_unique<BandSource>(std::move(bands_));
  }

 private:
  std::unique_ptr<Bands> bands_;
};

}  // namespace

std::unique_ptr<Store> make_band_store(const BandLayout& layout, std::shared_ptr<ScratchFile> scratch,
                                       MemoryBudget& budget) {
  return std::make_unique<BandStore>(std::make_unique<Bands>(layout, std::move(scratch), budget));
}

}  // namespace sinoflow
