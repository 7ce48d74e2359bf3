#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "formats/hdf5/selection.hpp"

namespace sinoflow::inline formats::hdf5 {

class Handle;

/// One source of a virtual dataset. The nth value that `from` selects is the nth that `to` selects.
struct VirtualMapping {
  std::string file;
  std::string dataset;
  /// For each axis of the virtual dataset, from the count along the selection to the index.
  std::vector<Runs> to;
  /// For each axis of the source, from the index to that count. Empty for all of the source.
  std::vector<Runs> from;

  bool reaches(const Selection& wanted) const;

  /// Visits what a source of this extent gives to `wanted`, which may reach past a source that is too short.
  /// Returns false for a source of another shape than the mapping needs.
  bool for_each_part(const Selection& wanted, const Extent& source,
                     FunctionRef<void(const Selection&)> visit) const;
};

/// From the creation properties of the dataset `name`, in the file `holder`. A later one hides an earlier.
/// Numbered names ("%b") are spelt out. The caller holds the `Lock`.
std::vector<VirtualMapping> read_mappings(const Handle& creation, const Extent& extent,
                                          const std::string& name, const std::filesystem::path& holder);

}  // namespace sinoflow::inline formats::hdf5
