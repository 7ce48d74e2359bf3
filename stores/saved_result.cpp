#include "stores/saved_result.hpp"

#include <array>
#include <vector>

#include "formats/hdf5/writer.hpp"
#include "stores/bulk_file.hpp"
#include "stores/temporary_file.hpp"

namespace sinoflow {
namespace {

/// Writes all but the voxels, and returns where each slice of those goes.
std::vector<Bytes> lay_out(const std::filesystem::path& path, const std::string& final_name,
                           const Volume& volume, Pattern pattern, const Shape& loaded) {
  hdf5::Writer writer(path);
  writer.annotate("/", "sinoflow_format_version", std::to_string(saved_result_version));
  writer.write("/angles", volume.angles);
  writer.write("/data_dims/detector_x_y",
               std::array{static_cast<std::int64_t>(loaded.columns), static_cast<std::int64_t>(loaded.rows)});
  // It means nothing, but HTTomo's files have it.
  writer.write("/" + final_name, std::array<std::int64_t, 2>{});
  std::vector<Bytes> offsets = writer.reserve_slices("/data", volume.shape, volume.dtype, pattern);
  writer.close();
  return offsets;
}

class SavedSource : public Source {
 public:
  SavedSource(BulkFile file, std::vector<Bytes> offsets)
      : file_(std::move(file)), offsets_(std::move(offsets)) {}

  void read(const Block& block) override {
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      file_.read(offsets_[slice], block.slice(slice));
    }
  }

 private:
  BulkFile file_;
  std::vector<Bytes> offsets_;
};

class SavedResult : public Store {
 public:
  SavedResult(const std::filesystem::path& path, const Volume& volume, Pattern pattern, const Shape& loaded)
      : path_(path),
        temporary_(path.parent_path()),
        offsets_(lay_out(temporary_.path(), path.filename(), volume, pattern, loaded)),
        file_(temporary_.path(), path.string()) {
    file_.reserve();
  }

  void write(const ConstBlock& block) override {
    for (std::size_t slice = block.slices.begin; slice < block.slices.end; ++slice) {
      file_.write(offsets_[slice], block.slice(slice));
    }
  }

  void finish() override {
    file_.sync();
    temporary_.publish_as(path_);
  }

  std::unique_ptr<Source> into_source() && override {
    return std::make_unique<SavedSource>(std::move(file_), std::move(offsets_));
  }

 private:
  std::filesystem::path path_;
  TemporaryFile temporary_;
  std::vector<Bytes> offsets_;
  BulkFile file_;
};

}  // namespace

std::unique_ptr<Store> make_saved_result(const std::filesystem::path& path, const Volume& volume,
                                         Pattern pattern, const Shape& loaded) {
  return std::make_unique<SavedResult>(path, volume, pattern, loaded);
}

}  // namespace sinoflow
