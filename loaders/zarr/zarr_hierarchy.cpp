#include "loaders/zarr/zarr_hierarchy.hpp"

#include <fmt/format.h>

#include "formats/zarr/store.hpp"
#include "loaders/hierarchy/stored_axes.hpp"
#include "loaders/zarr/zarr_frames.hpp"

namespace sinoflow {
namespace {

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  text.erase(0, text.find_first_not_of(' '));
  return text;
}

class ZarrStack : public FrameStack {
 public:
  ZarrStack(zarr::Array array, const std::optional<std::string>& axes, std::vector<std::string>& warnings)
      : array_(std::move(array)), axes_(frame_axes(name(), array_.extent(), axes)), warnings_(warnings) {}

  const std::string& name() const final { return array_.name(); }
  Shape shape() const override { return axes_.shape_of(array_.extent()); }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return frames_from(array_.chunks(), axes_, frames, crop, warnings_);
  }

 private:
  zarr::Array array_;
  StoredAxes axes_;
  std::vector<std::string>& warnings_;
};

class ZarrArray : public StoredArray {
 public:
  explicit ZarrArray(zarr::Array array) : array_(std::move(array)) {}

  const std::string& name() const override { return array_.name(); }
  const Extent& extent() const override { return array_.extent(); }
  std::size_t size() const override { return array_.size(); }
  std::string type() const override { return array_.metadata().type.name(); }

  void describe_storage(ScanDescription& description) const override {
    description.chunks = array_.metadata().chunk;
    for (const zarr::Codec& codec : array_.metadata().codecs)
      description.compression.emplace_back(codec.name());
  }

  std::optional<std::string> text() const override {
    if (!array_.metadata().type.is_text() || array_.size() != 1) return std::nullopt;
    return trimmed(array_.texts().front());
  }

  std::optional<std::string> attribute_text(const std::string& attribute) const override {
    const Value* value = array_.attributes().find(attribute);
    if (value == nullptr) return std::nullopt;
    if (value->kind() == Value::Kind::list && value->list().size() == 1) value = &value->list().front();
    if (value->kind() != Value::Kind::text) return std::nullopt;
    return trimmed(value->text());
  }

  std::vector<double> numbers(std::vector<std::string>& warnings) const override {
    std::size_t absent = 0;
    std::vector<double> values = array_.numbers(&absent);
    if (absent > 0) warnings.push_back(absent_chunks_warning(name(), absent, ""));
    return values;
  }

  std::unique_ptr<FrameStack> stack(std::vector<std::string>& warnings) const override {
    return std::make_unique<ZarrStack>(array_, attribute_text("axes"), warnings);
  }

 private:
  zarr::Array array_;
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
    return array ? std::make_unique<ZarrArray>(std::move(*array)) : nullptr;
  }
  std::unique_ptr<StoredArray> open(const std::string& path) const override {
    return std::make_unique<ZarrArray>(store_.open(path));
  }

 private:
  zarr::Store store_;
};

}  // namespace

std::unique_ptr<Hierarchy> open_zarr(const std::filesystem::path& path) {
  return std::make_unique<ZarrHierarchy>(path);
}

}  // namespace sinoflow
