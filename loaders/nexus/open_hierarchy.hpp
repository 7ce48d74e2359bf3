#pragma once

#include "loaders/hdf5/hdf5_hierarchy.hpp"
#include "loaders/zarr/zarr_hierarchy.hpp"
#include "runtime/core/address.hpp"

namespace sinoflow::loaders {

/// A folder or an address is taken for Zarr, and a file for HDF5.
inline std::unique_ptr<Hierarchy> open_hierarchy(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_address(path) || std::filesystem::is_directory(path, ignored) ? open_zarr(path) : open_hdf5(path);
}

}  // namespace sinoflow::loaders
