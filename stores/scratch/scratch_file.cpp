#include "stores/scratch/scratch_file.hpp"

#include "formats/hdf5/writer.hpp"

namespace sinoflow::stores {
namespace {

constexpr Bytes least_freed_at_once = 16_MiB;

BandFile lay_out_bands(const std::filesystem::path& path, const BandLayout& layout) {
  hdf5::Writer writer(path);
  const Bytes start = writer.reserve_bytes("/bands", layout.file_bytes());
  writer.close();
  return {path, start, layout};
}

}  // namespace

ScratchFile::ScratchFile(const BandLayout& layout, const std::filesystem::path& folder)
    : temporary_(folder, TemporaryFile::Use::scratch),
      bands_(lay_out_bands(temporary_.path(), layout)),
      file_(temporary_.path(), "the scratch file " + temporary_.path().string()) {
  bands_.checksums.resize(layout.bands() - layout.bands_in_memory);
}

void ScratchFile::release_before(std::size_t slice) {
  const std::lock_guard lock(mutex_);
  released_ = slice;
  give_space_back();
}

void ScratchFile::keep_from(std::size_t slice) {
  const std::lock_guard lock(mutex_);
  kept_ = slice;
  give_space_back();
}

void ScratchFile::give_space_back() {
  const BandLayout& layout = bands_.layout;
  const std::size_t band = std::min(released_, kept_) / layout.band_slices;
  if (band < layout.bands_in_memory || band >= layout.bands()) return;
  const Bytes done = layout.file_offset(band, layout.pieces_of(band).begin);
  if (done < freed_ + least_freed_at_once) return;
  file_.discard(bands_.start + freed_, done - freed_);
  freed_ = done;
}

}  // namespace sinoflow::stores
