// For tests that link HDF5. It reads through the library, as other programs do.
#pragma once

#include <hdf5.h>

#include <array>
#include <filesystem>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// The voxels and angles of a saved result.
inline Array read_volume(const std::filesystem::path& path) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0) throw std::runtime_error("cannot open " + path.string());
  const hid_t data = H5Dopen2(file, "/data", H5P_DEFAULT);
  const hid_t space = H5Dget_space(data);
  const hid_t type = H5Dget_type(data);
  std::array<hsize_t, 3> extent{};
  H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  const std::size_t size = H5Tget_size(type);
  const DType whole = size == 1 ? DType::u8 : size == 2 ? DType::u16 : DType::u32;
  Array array(
      Volume{{extent[0], extent[1], extent[2]}, H5Tget_class(type) == H5T_FLOAT ? DType::f32 : whole});
  EXPECT_GE(H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()), 0);

  const hid_t angles = H5Dopen2(file, "/angles", H5P_DEFAULT);
  std::vector<double> radians(H5Dget_storage_size(angles) / sizeof(double));
  EXPECT_GE(H5Dread(angles, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, radians.data()), 0);
  array.volume.angles = radians;
  for (const hid_t handle : {angles, type, space, data, file}) H5Idec_ref(handle);
  return array;
}

}  // namespace sinoflow::testing
