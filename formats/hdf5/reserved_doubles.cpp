#include "formats/hdf5/reserved_doubles.hpp"

#include <algorithm>

#include "formats/hdf5/driver.hpp"

namespace sinoflow::hdf5 {

std::vector<Bytes> reserve_doubles(const std::filesystem::path& file,
                                   const std::vector<std::string>& datasets, const Extent& extent) {
  const Lock lock;
  const Attempt attempt("cannot write " + file.string());
  const Handle access = file_access();
  attempt(H5Pset_alignment(*access, 64_KiB, io_alignment));
  Handle opened = attempt.own(H5Fopen(file.c_str(), H5F_ACC_RDWR, *access));

  const std::vector<hsize_t> lengths(extent.begin(), extent.end());
  const Handle space =
      attempt.own(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
  const Handle links = attempt.own(H5Pcreate(H5P_LINK_CREATE));
  attempt(H5Pset_create_intermediate_group(*links, 1));
  const Handle creation = attempt.own(H5Pcreate(H5P_DATASET_CREATE));
  attempt(H5Pset_obj_track_times(*creation, false));
  attempt(H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY));
  attempt(H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER));

  std::vector<Bytes> offsets;
  for (const std::string& name : datasets) {
    const Handle dataset = attempt.own(
        H5Dcreate2(*opened, name.c_str(), H5T_NATIVE_DOUBLE, *space, *links, *creation, H5P_DEFAULT));
    offsets.push_back(H5Dget_offset(*dataset));
    if (offsets.back() == HADDR_UNDEF && std::ranges::count(extent, 0) == 0) attempt.fail();
  }
  attempt(H5Fclose(opened.release()));
  return offsets;
}

}  // namespace sinoflow::hdf5
