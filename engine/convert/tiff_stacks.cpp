#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "engine/convert/destination.hpp"
#include "formats/storage/bulk_file.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/storage/temporary_file.hpp"
#include "formats/tiff/stack_writer.hpp"

namespace sinoflow::engine {
namespace {

namespace fs = std::filesystem;

/// The files are in the order of NXtomo's keys, with the angles last.
constexpr std::size_t stack_count = 3;
constexpr std::size_t angles_file = stack_count;

constexpr std::string_view angles_heading = "# degrees\n";

/// Our pages have just these tags. Other programs add a resolution, a planar configuration or their name.
bool has_our_tags(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto number_at = [&](std::uint64_t offset, std::streamsize bytes) {
    std::uint64_t number = 0;
    file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&number), bytes);
    return number;
  };
  constexpr std::array<std::uint64_t, 10> tags{256, 257, 258, 259, 262, 273, 277, 278, 279, 339};
  const bool is_big = number_at(2, 2) == 43;
  const std::uint64_t page = is_big ? number_at(8, 8) : number_at(4, 4);
  for (std::size_t index = 0; index < tags.size(); ++index) {
    if (number_at(page + (is_big ? 8 + 20 * index : 2 + 12 * index), 2) != tags[index]) return false;
  }
  return true;
}

/// Sends each frame to the stack of its kind.
class FrameSorter : public ChunkSink {
 public:
  using Stacks = std::array<std::unique_ptr<ChunkSink>, stack_count>;

  FrameSorter(const std::vector<loaders::Key>& keys, std::size_t axis, Stacks stacks)
      : keys_(keys), axis_(axis), stacks_(std::move(stacks)) {
    std::array<std::size_t, stack_count> counts{};
    pages_.reserve(keys.size());
    for (const loaders::Key key : keys)
      pages_.push_back(is_kept(key) ? counts[static_cast<std::size_t>(key)]++ : 0);
  }

  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override {
    const loaders::Key key = keys_[index[axis_]];
    if (is_kept(key))
      stacks_[static_cast<std::size_t>(key)]->write({pages_[index[axis_]], 0, 0}, values, scratch);
  }

 private:
  const std::vector<loaders::Key>& keys_;
  std::size_t axis_;
  Stacks stacks_;
  std::vector<std::size_t> pages_;
};

class TiffDestination : public Destination {
 public:
  TiffDestination(const fs::path& path, ScanRoles roles, Compression compression)
      : paths_(tiff_outputs(path)), roles_(std::move(roles)), compression_(compression) {}

  std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) override {
    const std::vector<loaders::Key>& keys = roles_.keys.at(node.path);
    FrameSorter::Stacks stacks;
    for (std::size_t file = 0; file < stack_count; ++file) {
      ArrayLayout part = roles_.as_stack(layout);
      part.extent[0] = std::ranges::count(keys, static_cast<loaders::Key>(file));
      if (part.extent[0] > 0) stacks[file] = tiff::stack_writer(draft(file), part, compression_);
    }
    return std::make_unique<FrameSorter>(keys, roles_.axis, std::move(stacks));
  }

  std::vector<std::string> publish() override {
    if (!roles_.degrees.empty()) {
      std::string text = std::string(angles_heading);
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

}  // namespace

std::vector<fs::path> tiff_outputs(const fs::path& path) {
  const fs::path folder = path.parent_path();
  const std::string name = path.filename();
  return {path, folder / ("flats_" + name), folder / ("darks_" + name),
          folder / ("angles_" + path.stem().string() + ".txt")};
}

bool is_foreign_side_file(const fs::path& path) {
  if (path.extension() == ".txt") return is_foreign_file(path, angles_heading);
  return fs::is_regular_file(path) && !has_our_tags(path);
}

std::unique_ptr<Destination> tiff_destination(const fs::path& path, ScanRoles roles,
                                              Compression compression) {
  return std::make_unique<TiffDestination>(path, std::move(roles), compression);
}

}  // namespace sinoflow::engine
