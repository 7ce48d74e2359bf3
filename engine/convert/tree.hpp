// The list of what is to be copied, from a `Hierarchy` or from TIFF files.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "formats/arrays/chunks.hpp"
#include "formats/arrays/samples.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::engine {

/// It holds no contents, but knows how to read them: so one object at a time is in memory.
struct TreeNode {
  /// Texts are read whole. An alias is a second path to an array that comes earlier.
  enum class Kind : std::uint8_t { group, chunked, texts, alias };

  Kind kind = Kind::group;
  /// With a leading slash. The root is "".
  std::string path;
  /// In the form of formats/hdf5/attributes.hpp.
  std::function<Value::Map()> attributes = [] { return Value::Map(); };

  /// Of a chunked array. Of texts, the extent alone.
  ArrayLayout layout;
  CodingBytes decoding;
  /// Where the copy's chunks are shards: the chunk within them.
  Extent inner_chunk;
  /// Of an array from Zarr: its fill value, or null, and the names of its axes.
  Value fill;
  std::vector<std::string> axes;
  /// Arrays are open one at a time, since each holds files.
  std::function<std::unique_ptr<ChunkSource>()> open;

  std::function<std::vector<std::string>()> texts;
  /// Of an alias.
  std::string target;

  /// Makes it a chunked array, and opens that once to learn its layout.
  void hold(std::function<std::unique_ptr<ChunkSource>()> opener);
  /// For HDF5, which has no UTF-32: makes an array of wide texts one of UTF-8, which fits in the same items.
  void narrow_to_utf8();
};

struct Tree {
  /// Each after its parent.
  std::vector<TreeNode> nodes;
  std::vector<std::string> warnings;
  /// True where a chunk that is not stored is a value like any other, as in Zarr, and not missing data.
  bool omits_fill = false;
  /// True where the fill value marks missing data, as xarray has it in Zarr 2.
  bool masks_fill = false;
  /// The paths of links that lead nowhere, and of other objects that cannot be carried.
  std::vector<std::string> left_out;

  /// What the attributes and small contents of any one node take on their way, and the path of that node.
  Bytes whole_bytes = 0;
  std::string largest_whole;

  /// Through an alias. Null where there is none.
  const TreeNode* find(const std::string& path) const;
};

/// Of HDF5 or Zarr. Links are followed, and a group that has two paths is listed under both.
Tree stored_tree(const std::filesystem::path& path, Items items);

/// An NXtomo entry, with the darks and the flats before the projections.
Tree tiff_tree(const std::filesystem::path& path, const std::optional<std::filesystem::path>& angles);

}  // namespace sinoflow::engine
