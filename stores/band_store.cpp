#include "stores/band_store.hpp"

#include <optional>

#include "stores/file_bands.hpp"
#include "stores/memory_bands.hpp"

namespace sinoflow {
namespace {

struct Bands {
  Bands(BandLayout planned, const std::filesystem::path& scratch_folder, MemoryBudget& budget)
      : layout(std::move(planned)), in_memory(layout, budget) {
    if (layout.spills()) in_file.emplace(layout, scratch_folder, budget);
  }

  BandLayout layout;
  MemoryBands in_memory;
  std::optional<FileBands> in_file;
};

class BandSource : public Source {
 public:
  explicit BandSource(std::unique_ptr<Bands> bands) : bands_(std::move(bands)) {}

  void read(const Block& block) override {
    bands_->in_memory.read(block);
    if (bands_->in_file) bands_->in_file->read(block);
  }

  void release_before(std::size_t slice) override {
    bands_->in_memory.release_before(slice);
    if (bands_->in_file) bands_->in_file->release_before(slice);
  }

 private:
  std::unique_ptr<Bands> bands_;
};

class BandStore : public Store {
 public:
  explicit BandStore(std::unique_ptr<Bands> bands) : bands_(std::move(bands)) {}

  void write(const ConstBlock& block) override {
    bands_->in_memory.write(block);
    if (bands_->in_file) bands_->in_file->write(block);
  }

  // Scratch need not outlive a crash, so there is nothing to sync.
  void finish() override {}

  std::unique_ptr<Source> into_source() && override {
    return std::make_unique<BandSource>(std::move(bands_));
  }

 private:
  std::unique_ptr<Bands> bands_;
};

}  // namespace

std::unique_ptr<Store> make_band_store(const BandLayout& layout, const std::filesystem::path& scratch_folder,
                                       MemoryBudget& budget) {
  return std::make_unique<BandStore>(std::make_unique<Bands>(layout, scratch_folder, budget));
}

}  // namespace sinoflow
