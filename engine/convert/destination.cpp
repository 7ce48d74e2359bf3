#include "engine/convert/destination.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "formats/hdf5/attributes.hpp"
#include "formats/objects/folder_store.hpp"
#include "formats/storage/bulk_file.hpp"
#include "formats/storage/draft_folder.hpp"
#include "formats/storage/temporary_file.hpp"
#include "formats/zarr/document.hpp"
#include "formats/zarr/foreign_files.hpp"
#include "formats/zarr/metadata.hpp"
#include "formats/zarr/object_draft.hpp"
#include "formats/zarr/store.hpp"
#include "formats/zarr/writer.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/value.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::engine {
namespace {

namespace fs = std::filesystem;
using Kind = TreeNode::Kind;

/// HDF5 has no chunks for a scalar.
class ScalarSink : public ChunkSink {
 public:
  ScalarSink(hdf5::Writer& writer, std::string path, SampleType sample)
      : writer_(writer), path_(std::move(path)), sample_(sample) {}

  void write(const Extent& /*index*/, std::span<const std::byte> values,
             std::span<std::byte> /*scratch*/) override {
    writer_.write_array(path_, {}, sample_, values);
  }

 private:
  hdf5::Writer& writer_;
  std::string path_;
  SampleType sample_;
};

class Hdf5Destination : public Destination {
 public:
  Hdf5Destination(const fs::path& path, const Tree& tree, Compression compression)
      : path_(path),
        tree_(tree),
        compression_(compression),
        draft_(path.parent_path()),
        writer_(draft_.path()) {}

  std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) override {
    if (product(layout.extent) == 0) {
      writer_.write_array(path_of(node), layout.extent, layout.sample, {});
      return nullptr;
    }
    if (layout.extent.empty()) return std::make_unique<ScalarSink>(writer_, path_of(node), layout.sample);
    return writer_.create_chunked(path_of(node), layout, compression_);
  }

  std::vector<std::string> publish() override {
    std::vector<std::string> warnings;
    for (const TreeNode& node : tree_.nodes) {
      if (node.kind == Kind::group && !node.path.empty()) writer_.create_group(node.path);
      if (node.kind == Kind::texts) writer_.write_texts(path_of(node), node.layout.extent, node.texts());
      if (node.kind == Kind::alias) writer_.link(node.target, node.path);
      for (std::string& warning : write_attributes(writer_, path_of(node), node.attributes()))
        warnings.push_back(std::move(warning));
    }
    writer_.close();
    BulkFile(draft_.path(), path_).sync();
    draft_.publish_as(path_);
    return warnings;
  }

 private:
  /// The root of a Zarr store may be an array, but that of an HDF5 file may not.
  static std::string path_of(const TreeNode& node) {
    return !node.path.empty() ? node.path : node.kind == Kind::group ? "/" : "/data";
  }

  fs::path path_;
  const Tree& tree_;
  Compression compression_;
  TemporaryFile draft_;
  hdf5::Writer writer_;
};

/// The attributes of `node`, less the largest where Zarr's metadata would be past what we read.
Value::Map readable_attributes(const TreeNode& node, std::vector<std::string>& warnings) {
  Value::Map all = node.attributes();
  std::vector<std::tuple<Bytes, std::size_t>> sizes;
  sizes.reserve(all.size());
  for (const Value::Entry& attribute : all) {
    // As deep as in the document, since indentation counts.
    Value::Map document;
    document.push_back({"attributes", Value::Map(1, attribute)});
    sizes.emplace_back(to_json(std::move(document)).size(), sizes.size());
  }
  std::ranges::sort(sizes);

  // The rest of a document needs room too.
  std::size_t values_left = zarr::most_json_values - 500;
  Bytes bytes_left = zarr::largest_document - 512_KiB;
  std::vector<bool> fits(all.size());
  for (const auto& [bytes, index] : sizes) {
    const std::size_t values = values_within(all[index].value);
    if (values > values_left || bytes > bytes_left) continue;
    fits[index] = true;
    values_left -= values;
    bytes_left -= bytes;
  }
  Value::Map kept;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (fits[index]) {
      kept.push_back(std::move(all[index]));
    } else {
      warnings.push_back(fmt::format(
          "'{}@{}' is left out: with it the Zarr metadata would be past the limit of {} values or {} MiB",
          node.path.empty() ? "/" : node.path, all[index].key, zarr::most_json_values,
          zarr::largest_document / 1_MiB));
    }
  }
  return kept;
}

/// Other writers lay their JSON out differently, so this tells our groups and arrays from those added later.
bool has_our_metadata(const fs::path& node) {
  return std::ranges::any_of(std::array{"zarr.json", ".zarray", ".zgroup"}, [&](const char* name) {
    const std::string text = read_small_file(node / name);
    const std::optional<Value> document = from_json(text);
    return document && to_json(*document) == text;
  });
}

std::string relative_path_of(const std::string& path) { return fs::path(path).relative_path(); }

/// Writes a tree's nodes into a store.
class ZarrTree {
 public:
  ZarrTree(ObjectStore& store, const Tree& tree, Compression compression, int format,
           const Value::Map& root_attributes)
      : tree_(tree), compression_(compression), format_(format), writer_(store, format) {
    // First, so that a name that Zarr cannot hold is refused before the long work.
    for (const TreeNode& node : tree.nodes) {
      if (node.kind != Kind::group && node.kind != Kind::texts) continue;
      Value::Map attributes = readable_attributes(node, warnings);
      if (node.path.empty())
        attributes.insert(attributes.end(), root_attributes.begin(), root_attributes.end());
      node.kind == Kind::group
          ? writer_.add_group(node.path, attributes)
          : writer_.add_text_array(node.path, node.layout.extent, node.texts(), attributes);
    }
  }

  std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) {
    // In Zarr 2 xarray masks the fill value, so a copy has one only where its original meant that too.
    std::optional<Value> fill;
    if (format_ == 2) fill = tree_.masks_fill ? node.fill : Value();
    if (format_ == 3 && !node.fill.is_null()) fill = node.fill;
    return writer_.add_array(node.path, layout, compression_, readable_attributes(node, warnings), node.axes,
                             fill, node.inner_chunk);
  }

  std::vector<std::string> warnings;

 private:
  const Tree& tree_;
  Compression compression_;
  int format_;
  ZarrWriter writer_;
};

class ZarrFolder : public Destination {
 public:
  ZarrFolder(const fs::path& path, const Tree& tree, Compression compression, int format)
      : path_(path),
        tree_(tree),
        draft_(path.parent_path(), path.filename()),
        store_(draft_.files()),
        nodes_(store_, tree, compression, format, {}) {}

  std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) override {
    return nodes_.add_array(node, layout);
  }

  std::vector<std::string> publish() override {
    for (const TreeNode& node : tree_.nodes) {
      if (node.kind != Kind::alias) continue;
      require_zarr_path(node.path);
      const fs::path target = fs::path(node.target).lexically_relative(fs::path(node.path).parent_path());
      if (const std::error_code failure = draft_.files().link(relative_path_of(node.path), target)) {
        nodes_.warnings.push_back(fmt::format("'{}' is left out: no link to '{}' can be made here ({})",
                                              node.path, node.target, failure.message()));
      }
    }
    std::set<fs::path> replaced;
    for (const TreeNode& node : tree_.nodes) replaced.insert(relative_path_of(node.path));
    draft_.publish(foreign_files_in_zarr(path_, [&](const std::string& node) {
      return replaced.contains(node) || has_our_metadata(path_ / node);
    }));
    return nodes_.warnings;
  }

 private:
  fs::path path_;
  const Tree& tree_;
  DraftFolder draft_;
  FolderStore store_;
  ZarrTree nodes_;
};

class ZarrInBucket : public Destination {
 public:
  ZarrInBucket(const fs::path& address, const Tree& tree, Compression compression, int format,
               bool may_replace)
      : draft_(address),
        token_(draft_.begin(paths_of(tree), {"", may_replace, "add --overwrite"})),
        nodes_(draft_, tree, compression, format, links_of(tree)) {}

  std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) override {
    return nodes_.add_array(node, layout);
  }

  std::vector<std::string> publish() override {
    draft_.publish(token_);
    return nodes_.warnings;
  }

 private:
  static zarr::NodePaths paths_of(const Tree& tree) {
    zarr::NodePaths paths;
    for (const TreeNode& node : tree.nodes) {
      require_zarr_path(node.path);
      if (node.kind != Kind::alias)
        (node.kind == Kind::group ? paths.groups : paths.arrays).insert(relative_path_of(node.path));
    }
    return paths;
  }

  static Value::Map links_of(const Tree& tree) {
    Value::Map links;
    for (const TreeNode& node : tree.nodes) {
      if (node.kind == Kind::alias)
        links.push_back({relative_path_of(node.path), relative_path_of(node.target)});
    }
    return links.empty() ? links : Value::Map(1, Value::Entry{zarr::links_attribute, links});
  }

  zarr::ObjectDraft draft_;
  std::string token_;
  ZarrTree nodes_;
};

}  // namespace

std::unique_ptr<Destination> hdf5_destination(const fs::path& path, const Tree& tree,
                                              Compression compression) {
  return std::make_unique<Hdf5Destination>(path, tree, compression);
}

std::unique_ptr<Destination> zarr_destination(const fs::path& path, const Tree& tree, Compression compression,
                                              int format, bool may_replace) {
  if (is_address(path)) return std::make_unique<ZarrInBucket>(path, tree, compression, format, may_replace);
  return std::make_unique<ZarrFolder>(path, tree, compression, format);
}

}  // namespace sinoflow::engine
