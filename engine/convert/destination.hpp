#pragma once

#include "engine/convert/tree.hpp"
#include "formats/codecs/compression.hpp"

namespace sinoflow {

/// An output under a temporary name. Destroying it before `publish` leaves nothing behind.
///
/// The tree that it was made for outlives it.
class Destination {
 public:
  virtual ~Destination() = default;

  /// For each chunked array in turn. The sink, which an empty array may lack, goes before the next call.
  virtual std::unique_ptr<ChunkSink> add_array(const TreeNode& node, const ArrayLayout& layout) = 0;
  /// Adds all else that the tree holds, and takes the final name. Returns warnings.
  virtual std::vector<std::string> publish() = 0;
};

std::unique_ptr<Destination> hdf5_destination(const std::filesystem::path& path, const Tree& tree,
                                              Compression compression);

/// An alias becomes a relative symbolic link, which readers of a folder follow without knowing.
std::unique_ptr<Destination> zarr_destination(const std::filesystem::path& path, const Tree& tree,
                                              Compression compression, int format);

}  // namespace sinoflow
