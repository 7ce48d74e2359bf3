#include "loaders/hdf5/dataset_stack.hpp"

#include <fmt/format.h>

#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/virtual_gaps.hpp"
#include "loaders/frames/chunk_frames.hpp"
#include "loaders/frames/written_frames.hpp"
#include "loaders/hdf5/map_chunks.hpp"

namespace sinoflow {
namespace {

/// The stored type of frames, as a chunk hands it over.
SampleType native_sample(const hdf5::Dataset& dataset) {
  SampleType sample = dataset.sample_type();
  sample.swapped = false;
  return sample.is_ordinary() ? sample : SampleType::of(DType::f32);
}

class DatasetStack : public FrameStack {
 public:
  DatasetStack(hdf5::Dataset dataset, StoredAxes axes)
      : dataset_(std::move(dataset)), axes_(axes), sample_(native_sample(dataset_)) {}

  const std::string& name() const override { return dataset_.name(); }
  Shape shape() const override { return axes_.shape_of(dataset_.extent()); }

  std::vector<float> blank_values() const override {
    return {0, static_cast<float>(number_at(dataset_.fill_value(sample_).data(), sample_))};
  }

  void require_same_pixels(std::span<const std::size_t> frames, Crop crop) const override {
    if (axes_.rank == 3) hdf5::require_even_gaps(dataset_, selection_of(frames, crop), axes_.frame_axis());
  }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    const auto reader = std::make_shared<const hdf5::Reader>(dataset_, sample_);
    const hdf5::Selection wanted = selection_of(frames, crop);
    ChunkMapper mapper({frames.size(), crop.rows.size(), crop.columns.size()}, dataset_);
    hdf5::Reader::Survey survey =
        reader->survey(wanted, 0, [&](const auto&... part) { mapper.add(part...); });
    if (!survey.unwritten.empty()) {
      for (std::size_t& frame : survey.unwritten) frame = frames[frame];
      refuse_unwritten(
          survey.at_fault.empty() ? name() : fmt::format("{} (from {})", name(), survey.at_fault),
          survey.unwritten);
    }
    if (std::optional<ChunkMap> map = std::move(mapper).finish(survey, sample_))
      return frames_from(std::move(*map));
    return frames_from(hdf5::chunks_of(reader, wanted, survey), axes_, frames, crop);
  }

 private:
  hdf5::Selection selection_of(std::span<const std::size_t> frames, Crop crop) const {
    hdf5::Selection selection{
        {{{{crop.rows.begin, crop.rows.size(), 0}}, 1}, {{{crop.columns.begin, crop.columns.size(), 0}}, 2}},
        Extent(3)};
    if (axes_.rank == 2) return selection;
    hdf5::Selection::Axis chosen{.target_axis = 0};
    for (std::size_t index = 0; index < frames.size(); ++index)
      hdf5::append(chosen.runs, {frames[index], 1, index});
    selection.axes.insert(selection.axes.begin() + static_cast<std::ptrdiff_t>(axes_.frame_axis()),
                          std::move(chosen));
    return selection;
  }

  hdf5::Dataset dataset_;
  StoredAxes axes_;
  SampleType sample_;
};

}  // namespace

std::unique_ptr<FrameStack> stack_of(hdf5::Dataset dataset, StoredAxes axes) {
  return std::make_unique<DatasetStack>(std::move(dataset), axes);
}

}  // namespace sinoflow
