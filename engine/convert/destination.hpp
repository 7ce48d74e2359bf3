#pragma once

#include "engine/convert/scan_roles.hpp"
#include "engine/convert/tree.hpp"
#include "formats/codecs/compression.hpp"

namespace sinoflow::engine {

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

/// In a folder, an alias becomes a relative symbolic link, which readers follow without knowing. In a bucket
/// it becomes an entry of `zarr::links_attribute`.
std::unique_ptr<Destination> zarr_destination(const std::filesystem::path& path, const Tree& tree,
                                              Compression compression, int format, bool may_replace);

/// All four files, be they needed or not.
std::vector<std::filesystem::path> tiff_outputs(const std::filesystem::path& path);

/// It takes the arrays that `roles` names, a frame in each chunk.
std::unique_ptr<Destination> tiff_destination(const std::filesystem::path& path, ScanRoles roles,
                                              Compression compression);

/// Whether there is a file at one of those paths that no conversion has written.
bool is_foreign_side_file(const std::filesystem::path& path);

}  // namespace sinoflow::engine
