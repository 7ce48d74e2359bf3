#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "engine/convert/scan_roles.hpp"
#include "engine/convert/tree.hpp"
#include "formats/arrays/samples.hpp"
#include "formats/tiff/page_source.hpp"
#include "loaders/images/image_series.hpp"
#include "loaders/images/listing.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::engine {
namespace {

using Kind = TreeNode::Kind;

using Stacks = std::vector<std::shared_ptr<const tiff::Pages>>;

constexpr SampleType float32{SampleType::Kind::real, 4};

/// Stacks of frames of one size, one after another. Where their types differ, it gives float32.
class JoinedStacks : public ChunkSource {
 public:
  JoinedStacks(const Stacks& stacks, std::string name) : name_(std::move(name)) {
    const tiff::Pages& last = *stacks.back();
    layout_ = {{0, last.rows, last.columns}, {1, last.rows, last.columns}, last.sample};
    for (const auto& stack : stacks) {
      if (stack->rows != last.rows || stack->columns != last.columns) {
        throw Error(fmt::format("{} has frames of {} x {}, but {} of {} x {}", stack->name, stack->rows,
                                stack->columns, last.name, last.rows, last.columns));
      }
      if (stack->sample != last.sample) layout_.sample = float32;
      layout_.extent[0] += stack->pages.size();
      parts_.push_back(tiff::page_source(stack));
      decoding_ = decoding_.or_else(parts_.back()->decoding());
    }
    for (const auto& stack : stacks) {
      if (stack->sample != layout_.sample && stack->sample.size > 2) {
        throw Error(
            fmt::format("{} holds {}, but other frames of the scan do not, and NXtomo has one type for all",
                        stack->name, type_name(stack->sample)),
            "Convert the darks, the flats and the projections apart.");
      }
    }
  }

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override { return decoding_; }

  bool read(const Extent& index, std::span<std::byte> values, std::span<std::byte> scratch) const override {
    std::size_t frame = index[0];
    auto part = parts_.begin();
    for (; frame >= (*part)->layout().extent[0]; ++part) frame -= (*part)->layout().extent[0];
    const ArrayLayout& stored = (*part)->layout();
    (*part)->read({frame, 0, 0}, values.first(stored.chunk_bytes()),
                  scratch.first((*part)->decoding().scratch));
    if (stored.sample == layout_.sample) return true;
    // From the end, since the values grow where they lie.
    for (std::size_t pixel = stored.chunk[1] * stored.chunk[2]; pixel-- > 0;) {
      const auto value = static_cast<float>(number_at(&values[pixel * stored.sample.size], stored.sample));
      std::memcpy(&values[pixel * sizeof value], &value, sizeof value);
    }
    return true;
  }

 private:
  std::string name_;
  ArrayLayout layout_;
  std::vector<std::unique_ptr<ChunkSource>> parts_;
  CodingBytes decoding_;
};

std::function<Value::Map()> fixed_attributes(Value::Map attributes) {
  return [attributes = std::move(attributes)] { return attributes; };
}

/// A list that is not empty, as one chunk.
class ListInMemory : public ChunkSource {
 public:
  ListInMemory(const std::string& path, SampleType sample, std::span<const std::byte> values)
      : name_("'" + path + "'"),
        layout_{{values.size() / sample.size}, {values.size() / sample.size}, sample},
        values_(values.begin(), values.end()) {}

  const std::string& name() const override { return name_; }
  const ArrayLayout& layout() const override { return layout_; }
  CodingBytes decoding() const override { return {}; }
  bool read(const Extent& /*index*/, std::span<std::byte> values,
            std::span<std::byte> /*scratch*/) const override {
    std::ranges::copy(values_, values.begin());
    return true;
  }

 private:
  std::string name_;
  ArrayLayout layout_;
  std::vector<std::byte> values_;
};

template <class T>
TreeNode list_node(const std::string& path, const std::vector<T>& values, SampleType::Kind kind) {
  TreeNode node{.path = path};
  node.hold([=] {
    return std::make_unique<ListInMemory>(path, SampleType{kind, sizeof(T)},
                                          std::as_bytes(std::span(values)));
  });
  return node;
}

/// One for each frame: the darks and the flats take that of the first projection.
TreeNode angles_node(const std::vector<double>& radians, std::size_t frames) {
  std::vector<double> degrees(frames - radians.size(), radians.front());
  degrees.insert(degrees.end(), radians.begin(), radians.end());
  // Rounded, so that the numbers in a list come back as they were written.
  for (double& angle : degrees) angle = std::round(angle * 180e12 / std::numbers::pi) / 1e12;
  TreeNode node = list_node(nxtomo_angles, degrees, SampleType::Kind::real);
  node.attributes = fixed_attributes({{"units", "degrees"}});
  return node;
}

}  // namespace

Tree tiff_tree(const std::filesystem::path& path, const std::optional<std::filesystem::path>& angles) {
  loaders::ScanFiles files = loaders::list_scan(path);
  Tree tree;
  loaders::ImageSeries series(path, files, tree.warnings);
  if (const FrameFormat format = series.pages()->format; format != FrameFormat::tiff) {
    throw Error(fmt::format("{} is {}, which convert does not copy", path.string(), name_of(format)),
                "The other commands take it as it is.");
  }
  std::optional<loaders::RecordedAngles> listed;
  if (angles) listed = loaders::read_angles_file(*angles);
  const std::vector<double> radians = series.arrange({0, series.pages()->pages.size()}, std::nullopt, listed);
  Stacks stacks;
  std::vector<loaders::Key> keys;
  const auto add_stack = [&](const std::shared_ptr<const tiff::Pages>& stack, loaders::Key key) {
    stacks.push_back(stack);
    keys.insert(keys.end(), stack->pages.size(), key);
  };
  if (files.flats.empty()) {
    tree.warnings.emplace_back(
        "the copy has no flats; for darks and flats, convert a folder in which their names start with 'dark' "
        "and 'flat'");
  }
  if (!files.darks.empty())
    add_stack(loaders::read_image_pages(path, files.darks, tree.warnings), loaders::Key::dark);
  if (!files.flats.empty())
    add_stack(loaders::read_image_pages(path, files.flats, tree.warnings), loaders::Key::flat);
  add_stack(series.pages(), loaders::Key::projection);

  const auto add_group = [&](const char* group, const char* kind) {
    tree.nodes.push_back({.path = group, .attributes = fixed_attributes({{"NX_class", kind}})});
  };
  const auto add_alias = [&](const char* alias, const char* target) {
    tree.nodes.push_back({.kind = Kind::alias, .path = alias, .target = target});
  };
  add_group("", "NXroot");
  add_group("/entry", "NXentry");
  add_group("/entry/instrument", "NXinstrument");
  add_group("/entry/instrument/detector", "NXdetector");
  add_group("/entry/sample", "NXsample");
  tree.nodes.push_back(
      {.path = "/entry/data", .attributes = fixed_attributes({{"NX_class", "NXdata"}, {"signal", "data"}})});
  tree.nodes.push_back({.kind = Kind::texts, .path = "/entry/definition", .texts = [] {
                          return std::vector<std::string>{"NXtomo"};
                        }});

  tree.nodes.push_back({.path = nxtomo_frames});
  tree.nodes.back().hold(
      [stacks, name = path.string()] { return std::make_unique<JoinedStacks>(stacks, name); });
  if (tree.nodes.back().layout.sample != stacks.front()->sample ||
      tree.nodes.back().layout.sample != stacks.back()->sample)
    tree.warnings.emplace_back("the darks, flats and projections differ in type, so all become float32");
  add_alias("/entry/instrument/detector/data", nxtomo_frames);

  std::vector<std::int32_t> numbers(keys.size());
  std::ranges::transform(keys, numbers.begin(),
                         [](loaders::Key key) { return static_cast<std::int32_t>(key); });
  tree.nodes.push_back(list_node(nxtomo_keys, numbers, SampleType::Kind::signed_integer));
  add_alias("/entry/instrument/detector/image_key", nxtomo_keys);

  if (!radians.empty()) {
    tree.nodes.push_back(angles_node(radians, keys.size()));
    add_alias("/entry/sample/rotation_angle", nxtomo_angles);
  } else {
    tree.warnings.emplace_back(
        "without --angles the copy has none, so a pipeline must give them in 'rotation_angles'");
  }
  return tree;
}

}  // namespace sinoflow::engine
