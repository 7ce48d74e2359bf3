#include "formats/hdf5/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/hdf5/driver.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

/// Whatever is this large starts at a multiple of `io_alignment`. The library's own records are smaller.
constexpr Bytes aligned_from = 64_KiB;

hid_t type_of(DType dtype) {
  switch (dtype) {
    case DType::u8: return H5T_NATIVE_UINT8;
    case DType::u16: return H5T_NATIVE_UINT16;
    case DType::u32: return H5T_NATIVE_UINT32;
    default: return H5T_NATIVE_FLOAT;
  }
}

Handle text_type(const std::string& text, const Attempt& attempt) {
  Handle type = attempt.own(H5Tcopy(H5T_C_S1));
  attempt(H5Tset_size(*type, text.size() + 1));
  return type;
}

/// Without times, so that the same contents make the same file.
Handle dataset_creation(const Attempt& attempt) {
  Handle creation = attempt.own(H5Pcreate(H5P_DATASET_CREATE));
  attempt(H5Pset_obj_track_times(*creation, false));
  return creation;
}

Handle reserving_creation(const Attempt& attempt) {
  Handle creation = dataset_creation(attempt);
  attempt(H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY));
  attempt(H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER));
  return creation;
}

Handle link_creation(const Attempt& attempt) {
  Handle creation = attempt.own(H5Pcreate(H5P_LINK_CREATE));
  attempt(H5Pset_create_intermediate_group(*creation, 1));
  return creation;
}

std::array<hsize_t, 3> extent_of(Shape shape) { return {shape.angles, shape.rows, shape.columns}; }

}  // namespace

struct Writer::Open {
  std::string path;
  Handle file;

  Attempt writing(const std::string& name) const {
    return Attempt(fmt::format("{}: cannot write '{}'", path, name));
  }

  /// An empty `extent` makes a scalar.
  Handle create(const std::string& name, hid_t type, std::span<const hsize_t> extent,
                const Handle& creation) const {
    const Attempt attempt = writing(name);
    const Handle space = attempt.own(
        extent.empty() ? H5Screate(H5S_SCALAR) : H5Screate_simple(extent.size(), extent.data(), nullptr));
    const Handle links = link_creation(attempt);
    return attempt.own(H5Dcreate2(*file, name.c_str(), type, *space, *links, *creation, H5P_DEFAULT));
  }

  void write(const std::string& name, hid_t type, std::span<const hsize_t> extent, const void* values) const {
    const Attempt attempt = writing(name);
    const Handle dataset = create(name, type, extent, dataset_creation(attempt));
    if (values != nullptr) attempt(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }
};

Writer::Writer(const std::filesystem::path& path) : open_(std::make_unique<Open>(Open{path.string(), {}})) {
  const Lock lock;
  const Attempt attempt(fmt::format("cannot create {}", open_->path));
  const Handle access = file_access();
  attempt(H5Pset_alignment(*access, aligned_from, io_alignment));
  open_->file = attempt.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
}

Writer::~Writer() = default;

void Writer::write(const std::string& dataset, std::span<const double> values) {
  const Lock lock;
  open_->write(dataset, H5T_NATIVE_DOUBLE, std::array{hsize_t{values.size()}}, values.data());
}

void Writer::write(const std::string& dataset, std::span<const std::int64_t> values) {
  const Lock lock;
  open_->write(dataset, H5T_NATIVE_INT64, std::array{hsize_t{values.size()}}, values.data());
}

void Writer::write_text(const std::string& dataset, const std::string& text) {
  const Lock lock;
  open_->write(dataset, *text_type(text, open_->writing(dataset)), {}, text.c_str());
}

void Writer::annotate(const std::string& object, const std::string& attribute, const std::string& text) {
  const Lock lock;
  const Attempt attempt = open_->writing(object + "@" + attribute);
  const Handle type = text_type(text, attempt);
  const Handle space = attempt.own(H5Screate(H5S_SCALAR));
  const Handle owner = attempt.own(H5Oopen(*open_->file, object.c_str(), H5P_DEFAULT));
  const Handle made =
      attempt.own(H5Acreate2(*owner, attribute.c_str(), *type, *space, H5P_DEFAULT, H5P_DEFAULT));
  attempt(H5Awrite(*made, *type, text.c_str()));
}

void Writer::link(const std::string& dataset, const std::string& name) {
  const Lock lock;
  const Attempt attempt = open_->writing(name);
  const Handle links = link_creation(attempt);
  attempt(H5Lcreate_hard(*open_->file, dataset.c_str(), *open_->file, name.c_str(), *links, H5P_DEFAULT));
}

Bytes Writer::reserve_bytes(const std::string& dataset, Bytes size) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const std::array extent{hsize_t{std::max(size, aligned_from)}};
  const Handle reserved = open_->create(dataset, H5T_NATIVE_UINT8, extent, reserving_creation(attempt));
  const haddr_t offset = H5Dget_offset(*reserved);
  if (offset == HADDR_UNDEF) attempt.fail();
  return offset;
}

std::vector<Bytes> Writer::reserve_slices(const std::string& dataset, Shape shape, DType dtype,
                                          Pattern pattern) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const std::size_t axis = pattern == Pattern::projection ? 0 : 1;
  std::array<hsize_t, 3> chunk = extent_of(shape);
  chunk[axis] = 1;
  const Handle creation = reserving_creation(attempt);
  attempt(H5Pset_chunk(*creation, 3, chunk.data()));
  const Handle reserved = open_->create(dataset, type_of(dtype), extent_of(shape), creation);

  std::vector<Bytes> offsets(shape.slices(pattern));
  for (std::array<hsize_t, 3> corner{}; corner[axis] < offsets.size(); ++corner[axis]) {
    const std::optional<ChunkPlace> place = locate_chunk(*reserved, corner.data(), attempt);
    if (!place) attempt.fail();
    offsets[corner[axis]] = place->offset;
  }
  return offsets;
}

void Writer::create_deflated_frames(const std::string& dataset, Shape shape, DType dtype) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const Handle creation = dataset_creation(attempt);
  attempt(H5Pset_chunk(*creation, 3, extent_of({1, shape.rows, shape.columns}).data()));
  attempt(H5Pset_shuffle(*creation));
  attempt(H5Pset_deflate(*creation, 1));
  open_->create(dataset, type_of(dtype), extent_of(shape), creation);
}

void Writer::write_deflated_frame(const std::string& dataset, std::size_t frame,
                                  std::span<const std::byte> stored) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const Handle frames = attempt.own(H5Dopen2(*open_->file, dataset.c_str(), H5P_DEFAULT));
  const std::array<hsize_t, 3> corner{frame, 0, 0};
  attempt(H5Dwrite_chunk(*frames, H5P_DEFAULT, 0, corner.data(), stored.size(), stored.data()));
}

void Writer::close() {
  const Lock lock;
  const Attempt attempt(fmt::format("cannot write {}", open_->path));
  attempt(H5Fclose(open_->file.release()));
}

}  // namespace sinoflow::hdf5
