#include "loaders/zarr/zarr_hierarchy.hpp"

#include <fmt/format.h>

#include <cmath>

#include "formats/arrays/numbers.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/frames/chunk_frames.hpp"
#include "loaders/frames/stored_axes.hpp"

namespace sinoflow {
namespace {

Value attribute_in(const Value& attributes, const std::string& key) {
  const Value* const value = attributes.find(key);
  return value == nullptr ? Value() : plain_attribute(*value);
}

bool suits_both_versions(const Value& fill, SampleType type) {
  if (type.is_text()) return fill.kind() == Value::Kind::text;
  if (type.kind == SampleType::Kind::boolean) return fill.kind() == Value::Kind::boolean;
  return fill.kind() == Value::Kind::list || fill.is_number() || fill.is_word("NaN") ||
         fill.is_word("Infinity") || fill.is_word("-Infinity");
}

class ZarrStack : public FrameStack {
 public:
  ZarrStack(zarr::Array array, const std::optional<std::string>& axes)
      : array_(std::move(array)), axes_(frame_axes(name(), array_.extent(), axes)) {}

  const std::string& name() const final { return array_.name(); }
  Shape shape() const override { return axes_.shape_of(array_.extent()); }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return frames_from(array_.chunks(), axes_, frames, crop);
  }

  std::vector<float> blank_values() const override {
    const Value& fill = array_.metadata().written_fill;
    return {0, fill.is_number() ? static_cast<float>(fill.real()) : NAN};
  }

 private:
  zarr::Array array_;
  StoredAxes axes_;
};

class ZarrArray : public StoredArray {
 public:
  ZarrArray(zarr::Array array, std::filesystem::path folder)
      : array_(std::move(array)), folder_(std::move(folder)) {}

  const std::string& name() const override { return array_.name(); }
  std::string identity() const override { return std::filesystem::weakly_canonical(folder_); }
  const Extent& extent() const override { return array_.extent(); }
  std::size_t size() const override { return array_.size(); }
  std::string type() const override { return type_name(array_.metadata().type); }

  void describe_storage(ScanDescription& description) const override {
    description.chunks = array_.metadata().chunk;
    for (const Filter codec : array_.metadata().codecs) description.compression.emplace_back(name_of(codec));
  }

  std::optional<std::string> text() const override {
    if (!array_.metadata().type.is_text() || array_.size() != 1) return std::nullopt;
    return plain_attribute(array_.texts().front()).text();
  }

  Value attribute(const std::string& key) const override { return attribute_in(array_.attributes(), key); }

  bool holds_numbers() const override { return array_.is_numeric(); }
  std::vector<double> numbers() const override { return read_numbers(*array_.chunks()); }
  std::unique_ptr<ChunkSource> chunks(Items items) const override { return array_.chunks(items); }
  std::vector<std::string> texts() const override { return array_.texts(); }

  CopyTraits copy_traits(Items /*items*/) const override {
    const zarr::ArrayMetadata& stored = array_.metadata();
    return {.is_read_whole = array_.is_short_text() || stored.type == zarr::variable_text,
            .fill = suits_both_versions(stored.written_fill, stored.type) ? stored.written_fill : Value(),
            .axes = stored.axes};
  }

  std::unique_ptr<FrameStack> stack() const override {
    return std::make_unique<ZarrStack>(array_, attribute_text("axes"));
  }

 private:
  zarr::Array array_;
  std::filesystem::path folder_;
};

class ZarrHierarchy : public Hierarchy {
 public:
  explicit ZarrHierarchy(const std::filesystem::path& path) : store_(path) {}

  const std::filesystem::path& path() const override { return store_.path(); }
  std::string format() const override { return fmt::format("Zarr {}", store_.version()); }
  bool mentions(const std::string& path) const override { return store_.mentions(path); }
  std::vector<std::string> children(const std::string& path) const override { return store_.children(path); }

  std::unique_ptr<StoredArray> find(const std::string& path) const override {
    std::optional<zarr::Array> array = store_.find(path);
    return array ? std::make_unique<ZarrArray>(std::move(*array), folder_of(path)) : nullptr;
  }
  std::unique_ptr<StoredArray> open(const std::string& path) const override {
    return std::make_unique<ZarrArray>(store_.open(path), folder_of(path));
  }

  Value attribute(const std::string& path, const std::string& key) const override {
    return store_.mentions(path) ? attribute_in(store_.attributes(path), key) : Value();
  }

  Value::Map attributes(const std::string& path, std::vector<std::string>& /*warnings*/) const override {
    return store_.attributes(path).map();
  }

  Object identify(const std::string& path) const override {
    return {!store_.find(path), std::filesystem::canonical(folder_of(path))};
  }

 private:
  std::filesystem::path folder_of(const std::string& path) const {
    return store_.path().string() + "/" + path;
  }

  zarr::Store store_;
};

}  // namespace

std::unique_ptr<Hierarchy> open_zarr(const std::filesystem::path& path) {
  return std::make_unique<ZarrHierarchy>(path);
}

}  // namespace sinoflow
