#include "tests/loaders/test_file.hpp"

#include <algorithm>
#include <stdexcept>

namespace sinoflow::testing {
namespace {

template <class Status>
Status checked(Status status) {
  if (status < 0) throw std::runtime_error("cannot make a test's HDF5 file");
  return status;
}

struct Id {
  Id(hid_t made) : id(checked(made)) {}
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  ~Id() { H5Idec_ref(id); }
  operator hid_t() const { return id; }

  hid_t id;
};

hid_t space_of(const Dimensions& extent, const Slab& slab = {}) {
  Dimensions largest = extent;
  if (!slab.count.empty() && slab.count.front() == H5S_UNLIMITED) largest.front() = H5S_UNLIMITED;
  const hid_t space = H5Screate_simple(static_cast<int>(extent.size()), extent.data(), largest.data());
  if (slab.start.empty()) return space;
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, slab.start.data(), slab.stride.data(), slab.count.data(),
                              slab.block.data()));
  return space;
}

}  // namespace

TestFile::TestFile(const std::filesystem::path& path, bool newest) : links_(H5Pcreate(H5P_LINK_CREATE)) {
  std::filesystem::create_directories(path.parent_path());
  const Id creation = H5Pcreate(H5P_FILE_CREATE);
  const Id access = H5Pcreate(H5P_FILE_ACCESS);
  if (newest) {
    H5Pset_userblock(creation, 512);
    H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
  }
  file_ = checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access));
  H5Pset_create_intermediate_group(links_, 1);
}

TestFile::~TestFile() {
  H5Pclose(links_);
  H5Fclose(file_);
}

TestFile& TestFile::array(const std::string& path, const Dimensions& extent,
                          const std::vector<double>& values, const Stored& stored) {
  const Id creation = H5Pcreate(H5P_DATASET_CREATE);
  if (stored.compact) H5Pset_layout(creation, H5D_COMPACT);
  if (!stored.chunk.empty()) H5Pset_chunk(creation, static_cast<int>(extent.size()), stored.chunk.data());
  if (stored.plain_edges) H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
  for (const char filter : stored.filters) {
    if (filter == 's') H5Pset_shuffle(creation);
    if (filter == 'd') H5Pset_deflate(creation, 1);
    if (filter == 'f') H5Pset_fletcher32(creation);
    if (filter == 'n') H5Pset_nbit(creation);
  }
  const Id dataset =
      H5Dcreate2(file_, path.c_str(), stored.type, Id(space_of(extent)), links_, creation, H5P_DEFAULT);
  Dimensions count = extent;
  count.front() = stored.written.value_or(extent.front());
  if (count.front() == 0) return *this;
  const Id written = space_of(extent, {Dimensions(extent.size()), count});
  // In two steps, since the library converts a double into the other byte order bit by bit.
  const Id native = H5Tget_native_type(stored.type, H5T_DIR_DEFAULT);
  std::vector<double> converted = values;
  checked(H5Tconvert(H5T_NATIVE_DOUBLE, native, converted.size(), converted.data(), nullptr, H5P_DEFAULT));
  checked(H5Dwrite(dataset, native, written, written, H5P_DEFAULT, converted.data()));
  return *this;
}

TestFile& TestFile::frames(const std::string& path, const Array& frames, const Stored& stored) {
  const Shape shape = frames.shape();
  std::vector<double> values(shape.voxels());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t line = index / shape.columns;
    values[index] = frames(line / shape.rows, line % shape.rows, index % shape.columns);
  }
  return array(path, {shape.angles, shape.rows, shape.columns}, values, stored);
}

TestFile& TestFile::list(const std::string& path, const std::vector<double>& values, hid_t type) {
  return array(path, {values.size()}, values, {.type = type});
}

TestFile& TestFile::text(const std::string& path, const std::string& text, bool padded) {
  const std::string spaced = text + "   ";
  const char* letters = text.c_str();
  const Id type = H5Tcopy(padded ? H5T_FORTRAN_S1 : H5T_C_S1);
  H5Tset_size(type, padded ? spaced.size() : H5T_VARIABLE);
  const Id space = padded ? space_of({1}) : H5Screate(H5S_SCALAR);
  const Id dataset = H5Dcreate2(file_, path.c_str(), type, space, links_, H5P_DEFAULT, H5P_DEFAULT);
  const void* memory = padded ? static_cast<const void*>(spaced.data()) : static_cast<const void*>(&letters);
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, memory));
  return *this;
}

TestFile& TestFile::attribute(const std::string& path, const std::string& name, const std::string& text) {
  const char* letters = text.c_str();
  const Id type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const Id owner = H5Oopen(file_, path.c_str(), H5P_DEFAULT);
  const Id made = H5Acreate2(owner, name.c_str(), type, Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT);
  checked(H5Awrite(made, type, static_cast<const void*>(&letters)));
  return *this;
}

TestFile& TestFile::link(const std::string& path, const std::string& file, const std::string& target) {
  checked(file.empty()
              ? H5Lcreate_soft(target.c_str(), file_, path.c_str(), links_, H5P_DEFAULT)
              : H5Lcreate_external(file.c_str(), target.c_str(), file_, path.c_str(), links_, H5P_DEFAULT));
  return *this;
}

TestFile& TestFile::mapped(const std::string& path, const Dimensions& extent,
                           const std::vector<Mapped>& sources, int fill) {
  const Id creation = H5Pcreate(H5P_DATASET_CREATE);
  checked(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
  for (const Mapped& source : sources) {
    checked(H5Pset_virtual(creation, Id(space_of(extent, source.to)), source.file.c_str(),
                           source.dataset.c_str(), Id(space_of(source.source_extent, source.from))));
  }
  const Id space = space_of(extent, sources.front().to);
  const Id dataset = H5Dcreate2(file_, path.c_str(), H5T_STD_U16LE, space, links_, creation, H5P_DEFAULT);
  return *this;
}

TestFile& TestFile::entry(const std::string& path, const std::vector<double>& keys) {
  std::vector<double> angles(keys.size());
  for (std::size_t frame = 0; frame < keys.size(); ++frame) angles[frame] = 10.0 * static_cast<double>(frame);
  return text(path + "/definition", "NXtomo")
      .list(path + "/instrument/detector/image_key", keys, H5T_STD_I32LE)
      .list(path + "/data/rotation_angle", angles);
}

}  // namespace sinoflow::testing
