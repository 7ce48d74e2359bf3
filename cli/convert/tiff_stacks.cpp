#include "cli/convert/tiff_stacks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "cli/convert/attributes.hpp"
#include "formats/hdf5/file.hpp"
#include "formats/tiff/stack_writer.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"
#include "stores/bulk_file.hpp"
#include "stores/temporary_file.hpp"

namespace sinoflow {
namespace {

namespace fs = std::filesystem;

/// The files are in the order of NXtomo's keys, with the angles last.
constexpr std::size_t stack_count = 3;
constexpr std::size_t angles_file = stack_count;

bool is_kept(Key key) { return key == Key::projection || key == Key::flat || key == Key::dark; }

/// All values of a list, which the loader has found to be short.
std::vector<double> numbers_of(const TreeNode& node) {
  const ArrayLayout& layout = node.layout;
  const auto longest = std::ranges::max_element(layout.extent);
  const std::size_t count = product(layout.extent);
  if (longest == layout.extent.end() || *longest != count)
    throw Error(fmt::format("'{}' is not a list", node.path));
  const std::size_t axis = longest - layout.extent.begin();
  const std::size_t stride =
      product({layout.chunk.begin() + static_cast<std::ptrdiff_t>(axis) + 1, layout.chunk.end()});

  const std::unique_ptr<ChunkSource> source = node.open();
  std::vector<std::byte> values(layout.chunk_bytes());
  std::vector<std::byte> scratch(source->scratch_bytes());
  std::vector<double> numbers(count);
  Extent index(layout.extent.size());
  for (std::size_t at = 0; at < count; ++at) {
    index[axis] = at / layout.chunk[axis];
    if (at % layout.chunk[axis] == 0) source->read(index, values, scratch);
    numbers[at] = number_at(&values[at % layout.chunk[axis] * stride * layout.sample.size], layout.sample);
  }
  return numbers;
}

/// The briefest number of degrees that the loader turns into these very radians, if there is one.
double degrees_for(double radians) {
  constexpr double degree = std::numbers::pi / 180;
  const double near = radians / degree;
  const auto cost = [radians](double degrees) {
    return std::pair(degrees * degree != radians, fmt::format("{}", degrees).size());
  };
  const std::array candidates{near, std::nextafter(near, HUGE_VAL), std::nextafter(near, -HUGE_VAL)};
  return *std::ranges::min_element(candidates, {}, cost);
}

/// Sends each frame to the stack of its kind.
class FrameSorter : public ChunkSink {
 public:
  using Stacks = std::array<std::unique_ptr<ChunkSink>, stack_count>;

  FrameSorter(const std::vector<Key>& keys, std::size_t axis, Stacks stacks)
      : keys_(keys), axis_(axis), stacks_(std::move(stacks)) {
    std::array<std::size_t, stack_count> counts{};
    pages_.reserve(keys.size());
    for (const Key key : keys) pages_.push_back(is_kept(key) ? counts[static_cast<std::size_t>(key)]++ : 0);
  }

  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override {
    const Key key = keys_[index[axis_]];
    if (is_kept(key))
      stacks_[static_cast<std::size_t>(key)]->write({pages_[index[axis_]], 0, 0}, values, scratch);
  }

 private:
  const std::vector<Key>& keys_;
  std::size_t axis_;
  Stacks stacks_;
  std::vector<std::size_t> pages_;
};

class TiffDestination : public Destination {
 public:
  TiffDestination(const fs::path& path, ScanRoles roles, Compression compression)
      : paths_(tiff_outputs(path)), roles_(std::move(roles)), compression_(compression) {}

  std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) override {
    const std::vector<Key>& keys = roles_.keys.at(node.path);
    FrameSorter::Stacks stacks;
    for (std::size_t file = 0; file < stack_count; ++file) {
      ArrayLayout part = roles_.as_stack(layout);
      part.extent[0] = std::ranges::count(keys, static_cast<Key>(file));
      if (part.extent[0] > 0) stacks[file] = tiff::stack_writer(draft(file), part, compression_);
    }
    return std::make_unique<FrameSorter>(keys, roles_.axis, std::move(stacks));
  }

  std::vector<std::string> publish() override {
    if (!roles_.degrees.empty()) {
      std::string text = "# degrees\n";
      for (const double angle : roles_.degrees) text += fmt::format("{}\n", angle);
      BulkFile file(draft(angles_file), paths_[angles_file]);
      file.write(0, std::as_bytes(std::span(text)));
      file.sync();
    }
    // The projections come last, so that they never stand without the rest, nor beside another scan's.
    std::error_code ignored;
    fs::remove(paths_.front(), ignored);
    for (std::size_t file = paths_.size(); file-- > 0;) {
      if (drafts_[file]) {
        drafts_[file]->publish_as(paths_[file]);
      } else {
        fs::remove(paths_[file], ignored);
      }
    }
    return {};
  }

 private:
  const fs::path& draft(std::size_t file) {
    drafts_[file] = std::make_unique<TemporaryFile>(paths_[file].parent_path());
    return drafts_[file]->path();
  }

  std::vector<fs::path> paths_;
  ScanRoles roles_;
  Compression compression_;
  std::array<std::unique_ptr<TemporaryFile>, stack_count + 1> drafts_;
};

/// A run saves its volume as "/data", beside "/angles". Nothing where the tree has no such volume.
std::optional<ScanRoles> roles_in_result(Tree& tree) {
  const TreeNode* const volume = tree.find("/data");
  if (volume == nullptr || volume->kind != TreeNode::Kind::chunked || volume->layout.extent.size() != 3)
    return std::nullopt;
  const Extent& extent = volume->layout.extent;
  const Extent& chunk = volume->layout.chunk;
  const TreeNode* const angles = tree.find("/angles");
  const bool has_angles = angles != nullptr && angles->kind == TreeNode::Kind::chunked &&
                          angles->layout.extent == Extent{extent[0]};
  // Where the angles are as many as the columns, the shape cannot tell, but the way it was saved can.
  const bool is_by_projection = has_angles && chunk[0] < extent[0];
  ScanRoles roles{.axis = extent[0] == extent[2] && !is_by_projection ? 1U : 0U};
  roles.keys[volume->path].assign(extent[roles.axis], Key::projection);
  tree.warnings = {fmt::format(
      "TIFF keeps '/data', as a page for each index of axis {}, and no other dataset or attribute",
      roles.axis)};
  return roles;
}

}  // namespace

Extent ScanRoles::page_of(Extent extent) const {
  extent[axis] = 1;
  return extent;
}

ArrayLayout ScanRoles::as_stack(ArrayLayout layout) const {
  std::swap(layout.extent[0], layout.extent[axis]);
  std::swap(layout.chunk[0], layout.chunk[axis]);
  return layout;
}

ScanRoles roles_in_tiff(const Tree& tree) {
  ScanRoles roles;
  const std::vector<Key>& keys = roles.keys[nxtomo_frames] =
      keys_from(numbers_of(*tree.find(nxtomo_keys)), "the keys");
  if (const TreeNode* const angles = tree.find(nxtomo_angles)) {
    const std::vector<double> all = numbers_of(*angles);
    roles.degrees.assign(all.end() - std::ranges::count(keys, Key::projection), all.end());
  }
  return roles;
}

ScanRoles roles_in_scan(const fs::path& scan, Tree& tree) {
  Inspection found;
  try {
    found = inspect_scan(scan, {});
  } catch (const NoConvention&) {
    if (std::optional<ScanRoles> roles = roles_in_result(tree)) return std::move(*roles);
    throw;
  }
  tree.warnings = found.scan->warnings();
  const Value paths(found.description.paths);
  const auto path_of = [&](const char* role) {
    const Value* const path = paths.find(role);
    return path == nullptr ? std::string() : hdf5::normal_path(path->text());
  };
  const auto node_at = [&](const std::string& path) -> const TreeNode& {
    const TreeNode* const node = tree.find(path);
    if (node == nullptr || node->kind != TreeNode::Kind::chunked)
      throw Error(fmt::format("cannot read '{}' in {}", path, scan.string()));
    return *node;
  };

  ScanRoles roles;
  const TreeNode& frames = node_at(path_of("frames"));
  const Shape& loaded = found.scan->layout().volume.shape;
  const Value attributes(frames.attributes());
  const Value* const axes = attributes.find("axes");
  const bool names_rows_first =
      axes != nullptr && axes->kind() == Value::Kind::text && axes->text().starts_with("y");
  if (names_rows_first || frames.layout.extent[1] != loaded.rows) {
    throw Error(fmt::format("{} is stored as sinograms, and TIFF pages must be projections", scan.string()),
                "Convert it to HDF5 or Zarr, or run a pipeline with save_to_images.");
  }
  std::vector<Key>& keys = roles.keys[frames.path] = std::vector(frames.layout.extent[0], Key::projection);
  if (const std::string path = path_of("keys"); !path.empty()) {
    keys = keys_from(numbers_of(node_at(path)), path);
    if (const TreeNode* const control = tree.find(path.substr(0, path.rfind('/')) + "/image_key_control"))
      mark_alignment(keys, keys_from(numbers_of(*control), control->path));
  } else {
    for (const auto& [role, key] : {std::pair("darks", Key::dark), std::pair("flats", Key::flat)}) {
      if (path_of(role).empty()) continue;
      const TreeNode& apart = node_at(path_of(role));
      if (apart.layout.extent.size() != 3)
        throw Error(fmt::format("'{}' is not a stack of frames", apart.path));
      roles.keys.emplace(apart.path, std::vector(apart.layout.extent[0], key));
    }
  }

  const Angles& radians = found.scan->layout().volume.angles;
  if (std::cmp_not_equal(radians.size(), std::ranges::count(keys, Key::projection)))
    throw Error(fmt::format("not all projections of {} can be loaded", scan.string()),
                "Convert it to HDF5 or Zarr.");
  roles.degrees.resize(radians.size());
  std::ranges::transform(radians, roles.degrees.begin(), degrees_for);
  if (const std::size_t others = keys.size() - std::ranges::count_if(keys, is_kept); others > 0)
    tree.warnings.push_back(
        fmt::format("TIFF has no place for {} marked as alignment or invalid", counted(others, "frame")));
  tree.warnings.emplace_back(
      "TIFF keeps the projections, darks, flats and angles, and no other dataset or attribute");
  return roles;
}

std::vector<fs::path> tiff_outputs(const fs::path& path) {
  const fs::path folder = path.parent_path();
  const std::string name = path.filename();
  return {path, folder / ("flats_" + name), folder / ("darks_" + name),
          folder / ("angles_" + path.stem().string() + ".txt")};
}

std::unique_ptr<Destination> tiff_destination(const fs::path& path, ScanRoles roles,
                                              Compression compression) {
  return std::make_unique<TiffDestination>(path, std::move(roles), compression);
}

}  // namespace sinoflow
