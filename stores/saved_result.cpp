#include "stores/saved_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runtime/core/error.hpp"
#include "runtime/host/sizes.hpp"
#include "stores/quantity_attributes.hpp"
#include "stores/saved_voxels.hpp"
#include "stores/temporary_file.hpp"

namespace sinoflow {
namespace {

// The limits of HDF5 and of Blosc.
constexpr Bytes largest_plain_chunk = 4_GiB - 1;
constexpr Bytes largest_compressed_chunk = 2_GiB - 1_KiB;

SliceChunks chunks_of(const Volume& volume, Pattern pattern, const SavedFormat& format) {
  std::size_t slices = format.slices_per_chunk.value_or(1);
  if (format.compressed && slices == 0) slices = 1;
  return {volume.shape, volume.dtype, pattern, std::min(slices, volume.shape.slices(pattern))};
}

/// Writes all but the voxels.
SavedFile lay_out(const std::filesystem::path& path, const std::filesystem::path& final_path,
                  const Volume& volume, const Shape& loaded) {
  auto writer = std::make_unique<hdf5::Writer>(path);
  writer->annotate("/", "sinoflow_format_version", std::to_string(saved_result_version));
  writer->write("/angles", volume.angles);
  writer->write("/data_dims/detector_x_y", std::array{static_cast<std::int64_t>(loaded.columns),
                                                      static_cast<std::int64_t>(loaded.rows)});
  // It means nothing, but HTTomo's files have it.
  writer->write("/" + final_path.filename().string(), std::array<std::int64_t, 2>{});
  return {std::move(writer), path, final_path.string(), volume.quantity};
}

class SavedResult : public Store {
 public:
  SavedResult(const std::filesystem::path& path, const Volume& volume, Pattern pattern, const Shape& loaded,
              const SavedFormat& format, MemoryBudget& budget)
      : path_(path), temporary_(path.parent_path()) {
    SavedFile file = lay_out(temporary_.path(), path, volume, loaded);
    const SliceChunks chunks = chunks_of(volume, pattern, format);
    if (format.compressed) {
      voxels_ = compressed_voxels(std::move(file), chunks, budget);
    } else {
      voxels_ = plain_voxels(file, chunks, budget);
    }
  }

  void write(const ConstBlock& block) override { voxels_->write(block); }

  void finish() override {
    voxels_->finish();
    temporary_.publish_as(path_);
  }

  std::unique_ptr<Source> into_source() && override { return std::move(voxels_); }

 private:
  std::filesystem::path path_;
  TemporaryFile temporary_;
  std::unique_ptr<SavedVoxels> voxels_;
};

}  // namespace

void SavedFile::annotate_voxels() const {
  for (const Value::Entry& attribute : attributes_of(quantity)) {
    if (attribute.value.is_number()) {
      const std::array number{attribute.value.real()};
      writer->annotate_array("/data", attribute.key, {}, {SampleType::Kind::real, sizeof(double)},
                             std::as_bytes(std::span(number)));
    } else {
      writer->annotate_texts("/data", attribute.key, {}, std::array{attribute.value.text()});
    }
  }
}

Bytes SavedFormat::staging_bytes(const Volume& volume, Pattern pattern) const {
  const SliceChunks chunks = chunks_of(volume, pattern, *this);
  const Bytes largest = compressed ? largest_compressed_chunk : largest_plain_chunk;
  if (chunks.slices > 1 && chunks.chunk_bytes() > largest) {
    throw Error(fmt::format("a saved result would have chunks of {}, but they must be below {}",
                            format_size(chunks.chunk_bytes()), format_size(round_up(largest, 1_GiB))),
                fmt::format("Give --frames-per-chunk {} or less.",
                            std::max<std::size_t>(largest / volume.slice_bytes(pattern), 1)));
  }
  return compressed ? compressed_voxels_bytes(chunks) : plain_voxels_bytes(chunks);
}

std::unique_ptr<Store> make_saved_result(const std::filesystem::path& path, const Volume& volume,
                                         Pattern pattern, const Shape& loaded, const SavedFormat& format,
                                         MemoryBudget& budget) {
  return std::make_unique<SavedResult>(path, volume, pattern, loaded, format, budget);
}

}  // namespace sinoflow
