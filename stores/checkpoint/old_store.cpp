#include "stores/checkpoint/old_store.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "stores/scratch/file_bands.hpp"

namespace sinoflow::stores {
namespace {

struct OldPart {
  KeptStore store;
  /// So that no other run removes it.
  Descriptor lock;
};

std::optional<OldPart> claim(const KeptStore& store, Bytes room) {
  const BandLayout& layout = store.file.layout;
  if (layout.transposes() && layout.file_piece_stride(0) > room) return std::nullopt;
  Descriptor lock(open(store.file.path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!lock || (flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)) return std::nullopt;
  if (lseek(lock.get(), 0, SEEK_END) < static_cast<off_t>(store.file.start + layout.file_bytes()))
    return std::nullopt;
  return OldPart{store, std::move(lock)};
}

/// Nothing else is leased yet, so the plan has room for a slice even where it has no staging.
bool is_intact(const KeptStore& store, const SliceSet& wanted, Bytes room, MemoryBudget& budget) {
  const BandFile& file = store.file;
  const BandLayout& layout = file.layout;
  FileBands bands(
      file, BulkFile::Use::reading,
      layout.transposes() ? std::min(layout.staging_bytes(io::limits()), room) : layout.file_piece_stride(0),
      budget);
  for (std::size_t index = 0; index < file.checksums.size(); ++index) {
    const std::size_t band = layout.bands_in_memory + index;
    const Range own = layout.slices_of(band);
    const Range slices = store.slices.overlap({layout.origin + own.begin, layout.origin + own.end});
    const auto is_wanted = [&](Range run) { return !run.overlap(slices).empty(); };
    if (std::ranges::any_of(wanted.runs(), is_wanted) && bands.checksum_of(band) != file.checksums[index])
      return false;
  }
  return true;
}

class OldStore : public Source {
 public:
  OldStore(std::vector<OldPart> parts, Bytes room, MemoryBudget& budget)
      : parts_(std::move(parts)), room_(room), budget_(budget) {}

  void read(const Block& block) override {
    for (Range rest = block.slices; !rest.empty();) {
      const KeptStore& store = open_part_with(rest.begin);
      const Range slices = rest.overlap(store.slices);
      bands_->read(block.part(slices).counted_from(store.file.layout.origin));
      rest.begin = slices.end;
    }
  }

 private:
  const KeptStore& open_part_with(std::size_t slice) {
    if (open_ != nullptr && open_->slices.contains(slice)) return *open_;
    const auto found =
        std::ranges::find_if(parts_, [&](const OldPart& part) { return part.store.slices.contains(slice); });
    if (found == parts_.end())
      throw std::logic_error("an old store was asked for a slice that was not requested at its opening");
    const BandFile& file = found->store.file;
    bands_.reset();
    bands_ = std::make_unique<FileBands>(file, BulkFile::Use::reading,
                                         std::min(file.layout.staging_bytes(io::limits()), room_), budget_);
    open_ = &found->store;
    return *open_;
  }

  std::vector<OldPart> parts_;
  Bytes room_;
  MemoryBudget& budget_;
  const KeptStore* open_ = nullptr;
  std::unique_ptr<FileBands> bands_;
};

}  // namespace

std::unique_ptr<Source> open_old_store(const std::vector<KeptStore>& stores, const SliceSet& wanted,
                                       Bytes room, MemoryBudget& budget,
                                       FunctionRef<void(const KeptStore&)> on_damage) {
  std::vector<OldPart> parts;
  SliceSet found;
  for (const KeptStore& store : stores) {
    const auto helps_with = [&](Range run) { return !found.contains(run.overlap(store.slices)); };
    std::optional<OldPart> part =
        std::ranges::any_of(wanted.runs(), helps_with) ? claim(store, room) : std::nullopt;
    if (!part) continue;
    found.add(store.slices);
    parts.push_back(std::move(*part));
  }
  if (!std::ranges::all_of(wanted.runs(), [&](Range run) { return found.contains(run); })) return nullptr;
  for (const OldPart& part : parts) {
    if (is_intact(part.store, wanted, room, budget)) continue;
    on_damage(part.store);
    return nullptr;
  }
  return std::make_unique<OldStore>(std::move(parts), room, budget);
}

}  // namespace sinoflow::stores
