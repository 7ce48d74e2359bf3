#include "loaders/zarr/zarr_hierarchy.hpp"

#include <fmt/format.h>

#include <cmath>

#include "formats/arrays/numbers.hpp"
#include "formats/zarr/array.hpp"
#include "formats/zarr/store.hpp"
#include "loaders/frames/chunk_frames.hpp"
#include "loaders/frames/stored_axes.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::loaders {
namespace {

bool suits_both_versions(const Value& fill, SampleType type) {
  if (type.is_text()) return fill.kind() == Value::Kind::text;
  if (type.kind == SampleType::Kind::boolean) return fill.kind() == Value::Kind::boolean;
  return fill.kind() == Value::Kind::list || fill.is_number() || fill.is_word("NaN") ||
         fill.is_word("Infinity") || fill.is_word("-Infinity");
}

/// With one leading slash, and no other that is not needed. The root is "".
std::string normal(const std::string& path) {
  std::string result;
  for (const std::filesystem::path& part : std::filesystem::path(path).relative_path()) {
    if (part == "..") throw Error(fmt::format("the path '{}' has '..', which Zarr does not allow", path));
    if (!part.empty() && part != ".") result += "/" + part.string();
  }
  return result;
}

class ZarrStack : public FrameStack {
 public:
  ZarrStack(zarr::Array array, StoredAxes axes) : array_(std::move(array)), axes_(axes) {}

  const std::string& name() const override { return array_.name; }
  Shape shape() const override { return axes_.shape_of(array_.metadata.extent); }

  std::unique_ptr<Frames> select(std::span<const std::size_t> frames, Crop crop) const override {
    return frames_from(zarr::open_chunks(array_), axes_, frames, crop);
  }

  std::vector<float> blank_values() const override {
    const Value& fill = array_.metadata.written_fill;
    return {0, fill.is_number() ? static_cast<float>(fill.real()) : NAN};
  }

 private:
  zarr::Array array_;
  StoredAxes axes_;
};

class ZarrArray : public StoredArray {
 public:
  ZarrArray(zarr::Array array, std::string identity, Value attributes)
      : array_(std::move(array)), identity_(std::move(identity)), attributes_(std::move(attributes)) {}

  const std::string& name() const override { return array_.name; }
  std::string identity() const override { return identity_; }
  const Extent& extent() const override { return array_.metadata.extent; }
  std::size_t size() const override { return product(extent()); }
  std::string type() const override { return type_name(array_.metadata.type); }

  void describe_storage(ScanDescription& description) const override {
    description.chunks = array_.metadata.chunk;
    for (const Filter codec : array_.metadata.codecs) description.compression.emplace_back(name_of(codec));
  }

  Value attribute(const std::string& key) const override {
    return plain_attribute(attributes_.at_or_null(key));
  }

  bool holds_text() const override { return array_.metadata.type.is_text(); }
  bool holds_numbers() const override { return array_.metadata.type.is_numeric(); }
  std::vector<double> numbers() const override { return read_numbers(*zarr::open_chunks(array_)); }
  std::unique_ptr<ChunkSource> chunks(Items items) const override { return zarr::open_chunks(array_, items); }
  std::vector<std::string> texts() const override { return zarr::read_texts(array_); }

  CopyTraits copy_traits(Items /*items*/) const override {
    const zarr::ArrayMetadata& stored = array_.metadata;
    return {.is_read_whole = zarr::is_short_text(stored) || stored.type == zarr::variable_text,
            .fill = suits_both_versions(stored.written_fill, stored.type) ? stored.written_fill : Value(),
            .axes = stored.axes};
  }

  std::unique_ptr<FrameStack> stack() const override {
    return std::make_unique<ZarrStack>(array_, frame_axes(name(), extent(), attribute_text("axes")));
  }

 private:
  zarr::Array array_;
  std::string identity_;
  Value attributes_;
};

/// Paths count from its folder, as in an HDF5 file. The root may itself be an array.
class ZarrHierarchy : public Hierarchy {
 public:
  explicit ZarrHierarchy(const std::filesystem::path& root) : root_(root), store_(root) {}

  const std::filesystem::path& path() const override { return root_; }
  std::string format() const override { return fmt::format("Zarr {}", store_.version()); }
  bool mentions(const std::string& path) const override { return store_.is_node(relative(path)); }
  std::vector<std::string> children(const std::string& path) const override {
    return store_.children(relative(path));
  }

  std::unique_ptr<StoredArray> find(const std::string& path) const override {
    std::optional<zarr::Node> found = node(path);
    if (!found || !found->array) return nullptr;
    const std::string inner = normal(path);
    const std::string name =
        inner.empty() ? root_.string() : fmt::format("'{}' in {}", inner, root_.string());
    return std::make_unique<ZarrArray>(
        zarr::Array{store_.objects(), store_.prefix_of(relative(path)), name, std::move(*found->array)},
        store_.identity(relative(path)), std::move(found->attributes));
  }

  std::unique_ptr<StoredArray> open(const std::string& path) const override {
    if (std::unique_ptr<StoredArray> array = find(path)) return array;
    std::string parent = normal(path);
    const std::string subject = fmt::format("cannot open '{}' in {}", parent, root_.string());
    if (mentions(parent)) throw Error(subject + ": it is a group, not an array");
    std::string name;
    while (!parent.empty() && !mentions(parent)) {
      name = parent.substr(parent.rfind('/') + 1);
      parent.erase(parent.rfind('/'));
    }
    const std::vector<std::string> names = children(parent);
    throw Error(fmt::format("{}: there is no '{}' in '{}/'", subject, name, parent),
                names.empty() || names.size() > 50 ? "" : suggestion(name, names));
  }

  Value attribute(const std::string& path, const std::string& key) const override {
    const std::optional<zarr::Node> found = node(path);
    return found ? plain_attribute(found->attributes.at_or_null(key)) : Value();
  }

  Value::Map attributes(const std::string& path, std::vector<std::string>& /*warnings*/) const override {
    const std::optional<zarr::Node> found = node(path);
    Value::Map all = found ? found->attributes.map() : Value::Map();
    std::erase_if(all, [](const Value::Entry& entry) { return entry.key == zarr::links_attribute; });
    return all;
  }

  Object identify(const std::string& path) const override {
    return {!find(path), store_.identity(relative(path))};
  }

 private:
  static std::string relative(const std::string& path) { return normal(path).erase(0, 1); }

  std::optional<zarr::Node> node(const std::string& path) const { return store_.node(relative(path)); }

  std::filesystem::path root_;
  zarr::Store store_;
};

}  // namespace

std::unique_ptr<Hierarchy> open_zarr(const std::filesystem::path& path) {
  return std::make_unique<ZarrHierarchy>(path);
}

}  // namespace sinoflow::loaders
