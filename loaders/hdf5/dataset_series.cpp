#include "loaders/hdf5/dataset_series.hpp"

#include <fmt/format.h>

#include "formats/hdf5/file.hpp"
#include "formats/hdf5/reader.hpp"
#include "loaders/frames/stored_axes.hpp"
#include "loaders/frames/written_frames.hpp"
#include "loaders/hdf5/map_chunks.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::loaders {
namespace {

class DatasetSeries : public FrameStack {
 public:
  DatasetSeries(const std::filesystem::path& file, std::string group, std::vector<std::string> names)
      : file_(file), group_(std::move(group)), names_(std::move(names)), first_(frame(0)) {
    shape_ = frame_axes(first_.name(), first_.extent(), std::nullopt).shape_of(first_.extent());
    if (shape_.angles != 1 || !first_.sample_type().is_ordinary())
      throw Error(first_.name() + " is not one frame of integers or floats");
    shape_.angles = names_.size();
    name_ = fmt::format("'{}/{}' and the frames after it in {}", group_, names_.front(), file.string());
  }

  const std::string& name() const override { return name_; }
  Shape shape() const override { return shape_; }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    SampleType sample = first_.sample_type();
    sample.swapped = false;
    hdf5::Selection wanted{
        {{{{crop.rows.begin, crop.rows.size(), 0}}, 1}, {{{crop.columns.begin, crop.columns.size(), 0}}, 2}},
        Extent(3)};
    if (first_.extent().size() == 3) wanted.axes.insert(wanted.axes.begin(), {{{0, 1, 0}}, 0});
    ChunkMapper mapper({frames.size(), crop.rows.size(), crop.columns.size()}, first_.sample_type());
    for (std::size_t place = 0; place < frames.size(); ++place) {
      const hdf5::Dataset dataset = frame(frames[place]);
      if (dataset.extent() != first_.extent())
        throw Error(fmt::format("{} has another shape than {}", dataset.name(), first_.name()));
      const auto add = [&](const hdf5::StoredChunks& source, hdf5::Selection part,
                           std::span<const ChunkPlace> chunks) {
        part.corner[0] += place;
        mapper.add(source, part, chunks);
      };
      if (!hdf5::Reader(dataset, sample).survey(wanted, 0, hdf5::Reader::LocatedVisit(add)).unwritten.empty())
        refuse_unwritten(name_, frames.subspan(place, 1));
    }
    if (std::optional<ChunkMap> map = std::move(mapper).finish({}, sample))
      return frames_from(std::move(*map));
    throw Error(name_ + " differ in their types, or have a filter that only the HDF5 library decodes",
                "Repack the file with 'h5repack -f GZIP=1'.");
  }

 private:
  hdf5::Dataset frame(std::size_t index) const { return file_.open(group_ + "/" + names_[index]); }

  hdf5::File file_;
  std::string group_;
  std::vector<std::string> names_;
  hdf5::Dataset first_;
  Shape shape_;
  std::string name_;
};

}  // namespace

std::unique_ptr<FrameStack> dataset_series(const std::filesystem::path& file, const std::string& group,
                                           std::vector<std::string> names) {
  return std::make_unique<DatasetSeries>(file, group, std::move(names));
}

}  // namespace sinoflow::loaders
