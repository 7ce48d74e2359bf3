#include "loaders/hdf5/hdf5_hierarchy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/attributes.hpp"
#include "formats/hdf5/chunk_source.hpp"
#include "formats/hdf5/file.hpp"
#include "formats/hdf5/objects.hpp"
#include "formats/hdf5/virtual_gaps.hpp"
#include "formats/storage/input_file.hpp"
#include "loaders/frames/chunk_frames.hpp"
#include "loaders/frames/stored_axes.hpp"
#include "loaders/frames/written_frames.hpp"
#include "loaders/hdf5/map_chunks.hpp"

namespace sinoflow::loaders {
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
    ChunkMapper mapper({frames.size(), crop.rows.size(), crop.columns.size()}, dataset_.sample_type());
    const auto add = [&](const auto&... part) { mapper.add(part...); };
    hdf5::Reader::Survey survey = reader->survey(wanted, 0, hdf5::Reader::LocatedVisit(add));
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

Value attribute_of(const hdf5::File& file, const std::string& path, const std::string& key) {
  const std::optional<hdf5::Contents> contents = hdf5::find_attribute(file, path, key);
  if (!contents) return {};
  Value::List items(contents->texts.begin(), contents->texts.end());
  for (Bytes at = 0; at < contents->values.size(); at += contents->sample.size)
    items.emplace_back(number_at(&contents->values[at], contents->sample));
  return items.empty() ? Value() : plain_attribute(std::move(items));
}

class Hdf5Array : public StoredArray {
 public:
  Hdf5Array(hdf5::File file, const std::string& path, hdf5::Dataset dataset)
      : file_(std::move(file)), path_(hdf5::normal_path(path)), dataset_(std::move(dataset)) {}

  const std::string& name() const override { return dataset_.name(); }
  std::string identity() const override { return dataset_.identity(); }
  const Extent& extent() const override { return dataset_.extent(); }
  std::size_t size() const override { return dataset_.size(); }
  std::string type() const override { return type_name(dataset_.sample_type()); }

  /// A virtual dataset is stored as its sources are, and the first speaks for all.
  void describe_storage(ScanDescription& description) const override {
    const std::optional<hdf5::Dataset> stored = hdf5::first_stored(dataset_);
    if (!stored) return;  // Whether a source may be missing depends on the frames that are chosen.
    hdf5::Storage storage = stored->storage();
    if (storage.kind == hdf5::Storage::Kind::chunked) description.chunks = storage.chunk;
    description.compression = std::move(storage.filter_names);
  }

  Value attribute(const std::string& key) const override { return attribute_of(file_, path_, key); }

  bool holds_text() const override { return dataset_.holds_text(); }
  bool holds_numbers() const override { return dataset_.item_type(Items::as_numbers).has_value(); }
  std::vector<double> numbers() const override { return hdf5::numbers_of(dataset_); }
  std::unique_ptr<ChunkSource> chunks(Items items) const override { return hdf5::chunks_of(dataset_, items); }
  std::vector<std::string> texts() const override { return hdf5::read_whole(file_, path_).texts; }

  std::unique_ptr<ChunkSource> complete_chunks(std::size_t axis) const override {
    // HDF5 gives the fill value for what an aborted writer never reached.
    if (!dataset_.is_virtual()) hdf5::require_written(dataset_, axis);
    hdf5::require_even_gaps(dataset_, hdf5::Selection::of(Box::whole(extent())), axis);
    return hdf5::chunks_of(dataset_, Items::as_numbers, axis);
  }

  CopyTraits copy_traits(Items items) const override {
    const std::optional<SampleType> item = dataset_.item_type(items);
    // Short texts become strings of any length, which all readers of Zarr know.
    if (!item || (item->kind == SampleType::Kind::text &&
                  size() <= hdf5::largest_whole_read / std::max<Bytes>(item->size, 16)))
      return {.is_read_whole = true, .may_be_unreadable = true};
    return {.may_be_unreadable = dataset_.is_virtual(),
            .stays_open = dataset_.is_virtual(),
            .changes_type = !dataset_.is_stored_as(*item)};
  }

  std::unique_ptr<FrameStack> stack() const override {
    return std::make_unique<DatasetStack>(dataset_, frame_axes(name(), extent(), attribute_text("axes")));
  }

 private:
  hdf5::File file_;
  std::string path_;
  hdf5::Dataset dataset_;
};

class Hdf5Hierarchy : public Hierarchy {
 public:
  explicit Hdf5Hierarchy(const std::filesystem::path& path) : file_(path) {}

  const std::filesystem::path& path() const override { return file_.path(); }
  std::string format() const override { return "HDF5"; }
  bool mentions(const std::string& path) const override { return file_.mentions(path); }
  std::vector<std::string> children(const std::string& path) const override { return file_.children(path); }

  std::unique_ptr<StoredArray> find(const std::string& path) const override {
    std::optional<hdf5::Dataset> dataset = file_.find(path);
    return dataset ? std::make_unique<Hdf5Array>(file_, path, std::move(*dataset)) : nullptr;
  }
  std::unique_ptr<StoredArray> open(const std::string& path) const override {
    return std::make_unique<Hdf5Array>(file_, path, file_.open(path));
  }

  Value attribute(const std::string& path, const std::string& key) const override {
    return attribute_of(file_, path, key);
  }

  Value::Map attributes(const std::string& path, std::vector<std::string>& warnings) const override {
    Value::Map all;
    for (const std::string& name : hdf5::attribute_names(file_, path)) {
      const std::string place = fmt::format("{}@{}", path.empty() ? "/" : path, name);
      try {
        const hdf5::Contents contents = hdf5::read_attribute(file_, path, name);
        add_attribute(all, name, contents);
        if (contents.kind == hdf5::Contents::Kind::enumeration ||
            contents.kind == hdf5::Contents::Kind::widened)
          warnings.push_back(
              fmt::format("'{}' keeps its values, but becomes {}", place, type_name(contents.sample)));
      } catch (const Error& error) {
        warnings.push_back(fmt::format("'{}' is left out: {}", place, error.cause()));
      }
    }
    return all;
  }

  Object identify(const std::string& path) const override {
    hdf5::Object object = hdf5::object_at(file_, path);
    return {object.is_group, std::move(object.identity)};
  }

 private:
  hdf5::File file_;
};

}  // namespace

std::unique_ptr<Hierarchy> open_hdf5(const std::filesystem::path& path) {
  InputFile(path).require_no_writer();  // First, since such a file may look damaged.
  return std::make_unique<Hdf5Hierarchy>(path);
}

}  // namespace sinoflow::loaders
