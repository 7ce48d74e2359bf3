#include "formats/hdf5/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "formats/hdf5/driver.hpp"
#include "formats/hdf5/filters.hpp"
#include "formats/hdf5/item_types.hpp"
#include "formats/storage/write_behind.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

int descriptor_of(hid_t dataset, const Attempt& attempt) {
  const Lock lock;
  void* descriptor = nullptr;
  attempt(H5Fget_vfd_handle(*attempt.own(H5Iget_file_id(dataset)), H5P_DEFAULT, &descriptor));
  return *static_cast<const int*>(descriptor);
}

/// Writes the chunks of a dataset whose filter `declare_filter` has set. Its errors start with `what`.
class DatasetSink : public ChunkSink {
 public:
  DatasetSink(Handle dataset, ArrayLayout layout, const Compression& compression, WriteBehind& behind,
              std::string what)
      : dataset_(std::move(dataset)),
        layout_(std::move(layout)),
        compression_(compression),
        behind_(behind),
        what_(std::move(what)),
        descriptor_(descriptor_of(*dataset_, Attempt(what_))) {}

  void write(const Extent& index, std::span<const std::byte> values, std::span<std::byte> scratch) override {
    std::span<const std::byte> stored = values.first(layout_.chunk_bytes());
    if (compression_.codec != Compression::Codec::none) {
      stored = scratch.first(compress(compression_, stored, layout_.sample.size, scratch, Filter::zlib));
    }
    std::array<hsize_t, H5S_MAX_RANK> corner{};
    for (std::size_t axis = 0; axis < index.size(); ++axis) corner[axis] = index[axis] * layout_.chunk[axis];
    const Bytes offset = [&] {
      const Lock lock;
      return allocate_chunk(*dataset_, corner.data(), stored, Attempt(what_));
    }();
    if (!behind_.write(descriptor_, offset, stored))
      throw Error(what_ + ": " + std::generic_category().message(errno));
  }

 private:
  Handle dataset_;
  ArrayLayout layout_;
  Compression compression_;
  WriteBehind& behind_;
  std::string what_;
  int descriptor_;
};

/// Whatever is this large starts at a multiple of `io_alignment`. The library's own records are smaller.
constexpr Bytes aligned_from = 64_KiB;

Handle varying_text_type(const Attempt& attempt) {
  Handle type = attempt.own(H5Tcopy(H5T_C_S1));
  attempt(H5Tset_size(*type, H5T_VARIABLE));
  attempt(H5Tset_cset(*type, H5T_CSET_UTF8));
  return type;
}

std::vector<const char*> pointers_to(std::span<const std::string> texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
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
std::vector<hsize_t> extent_of(const Extent& extent) { return {extent.begin(), extent.end()}; }

/// An empty `extent` makes a scalar.
Handle space_of(std::span<const hsize_t> extent, const Attempt& attempt, const hsize_t* most = nullptr) {
  return attempt.own(extent.empty() ? H5Screate(H5S_SCALAR)
                                    : H5Screate_simple(extent.size(), extent.data(), most));
}

Bytes offset_of(const Handle& contiguous, const Attempt& attempt) {
  const haddr_t offset = H5Dget_offset(*contiguous);
  if (offset == HADDR_UNDEF) attempt.fail();
  return offset;
}

Handle create_dataset(const Handle& file, const std::string& name, hid_t type,
                      std::span<const hsize_t> extent, const Handle& creation, const Attempt& attempt,
                      const hsize_t* most = nullptr) {
  return attempt.own(H5Dcreate2(*file, name.c_str(), type, *space_of(extent, attempt, most),
                                *link_creation(attempt), *creation, H5P_DEFAULT));
}

}  // namespace

struct Writer::Open {
  std::string path;
  Handle file;
  WriteBehind behind;

  std::string cannot_write(const std::string& name) const {
    return fmt::format("{}: cannot write '{}'", path, name);
  }
  Attempt writing(const std::string& name) const { return Attempt(cannot_write(name)); }

  void write(const std::string& name, hid_t type, std::span<const hsize_t> extent, const void* values) const {
    const Attempt attempt = writing(name);
    const Handle dataset = create_dataset(file, name, type, extent, dataset_creation(attempt), attempt);
    if (values != nullptr) attempt(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }

  void annotate(const std::string& object, const std::string& attribute, hid_t type,
                std::span<const hsize_t> extent, const void* values) const {
    const Attempt attempt = writing(object + "@" + attribute);
    const Handle space = space_of(extent, attempt);
    const Handle owner = attempt.own(H5Oopen(*file, object.c_str(), H5P_DEFAULT));
    const Handle made =
        attempt.own(H5Acreate2(*owner, attribute.c_str(), type, *space, H5P_DEFAULT, H5P_DEFAULT));
    if (values != nullptr) attempt(H5Awrite(*made, type, values));
  }
};

Writer::Writer(const std::filesystem::path& path, Aligned aligned) : open_(std::make_unique<Open>()) {
  open_->path = path.string();
  const Lock lock;
  const Attempt attempt(fmt::format("cannot create {}", open_->path));
  const Handle access = file_access();
  attempt(H5Pset_alignment(*access, aligned == Aligned::all ? 1 : aligned_from, io_alignment));
  open_->file = attempt.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
}

Writer::~Writer() = default;

void Writer::write(const std::string& dataset, std::span<const double> values) {
  write_array(dataset, {values.size()}, {SampleType::Kind::real, 8}, std::as_bytes(values));
}

void Writer::write(const std::string& dataset, std::span<const std::int64_t> values) {
  write_array(dataset, {values.size()}, {SampleType::Kind::signed_integer, 8}, std::as_bytes(values));
}

void Writer::write_text(const std::string& dataset, const std::string& text) {
  const Lock lock;
  open_->write(dataset, *text_type(text, open_->writing(dataset)), {}, text.c_str());
}

void Writer::annotate(const std::string& object, const std::string& attribute, const std::string& text) {
  const Lock lock;
  open_->annotate(object, attribute, *text_type(text, open_->writing(object)), {}, text.c_str());
}

void Writer::write_array(const std::string& dataset, const Extent& extent, SampleType sample,
                         std::span<const std::byte> values) {
  const Lock lock;
  open_->write(dataset, *type_of(sample, open_->writing(dataset)), extent_of(extent), values.data());
}

void Writer::write_texts(const std::string& dataset, const Extent& extent,
                         std::span<const std::string> texts) {
  const Lock lock;
  open_->write(dataset, *varying_text_type(open_->writing(dataset)), extent_of(extent),
               static_cast<const void*>(pointers_to(texts).data()));
}

void Writer::annotate_array(const std::string& object, const std::string& attribute, const Extent& extent,
                            SampleType sample, std::span<const std::byte> values) {
  const Lock lock;
  open_->annotate(object, attribute, *type_of(sample, open_->writing(object)), extent_of(extent),
                  values.data());
}

void Writer::annotate_texts(const std::string& object, const std::string& attribute, const Extent& extent,
                            std::span<const std::string> texts) {
  const Lock lock;
  open_->annotate(object, attribute, *varying_text_type(open_->writing(object)), extent_of(extent),
                  static_cast<const void*>(pointers_to(texts).data()));
}

void Writer::create_group(const std::string& group) {
  const Lock lock;
  if (group.empty() || Handle(H5Gopen2(*open_->file, group.c_str(), H5P_DEFAULT))) return;
  const Attempt attempt = open_->writing(group);
  attempt.own(H5Gcreate2(*open_->file, group.c_str(), *link_creation(attempt), H5P_DEFAULT, H5P_DEFAULT));
}

void Writer::link(const std::string& dataset, const std::string& name) {
  const Lock lock;
  const Attempt attempt = open_->writing(name);
  attempt(H5Lcreate_hard(*open_->file, dataset.c_str(), *open_->file, name.c_str(), *link_creation(attempt),
                         H5P_DEFAULT));
}

Bytes Writer::reserve_bytes(const std::string& dataset, Bytes size) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const std::array extent{hsize_t{std::max(size, aligned_from)}};
  return offset_of(
      create_dataset(open_->file, dataset, H5T_NATIVE_UINT8, extent, reserving_creation(attempt), attempt),
      attempt);
}

std::vector<Bytes> Writer::reserve_chunks(const std::string& dataset, Shape shape, DType dtype,
                                          Pattern pattern, std::size_t slices) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const std::size_t axis = pattern == Pattern::projection ? 0 : 1;
  std::array<hsize_t, 3> chunk = extent_of(shape);
  chunk[axis] = slices;
  const Handle creation = reserving_creation(attempt);
  if (slices > 0) attempt(H5Pset_chunk(*creation, 3, chunk.data()));
  const Handle reserved = create_dataset(open_->file, dataset, *type_of(SampleType::of(dtype), attempt),
                                         extent_of(shape), creation, attempt);
  if (slices == 0) return {offset_of(reserved, attempt)};

  std::vector<Bytes> offsets(divide_up(shape.slices(pattern), slices));
  std::array<hsize_t, 3> corner{};
  for (Bytes& offset : offsets) {
    const std::optional<ChunkPlace> place = locate_chunk(*reserved, corner.data(), attempt);
    if (!place) attempt.fail();
    offset = place->offset;
    corner[axis] += slices;
  }
  return offsets;
}

std::unique_ptr<ChunkSink> Writer::create_chunked(const std::string& dataset, const ArrayLayout& layout,
                                                  const Compression& compression) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const Handle creation = dataset_creation(attempt);
  std::vector<hsize_t> most = extent_of(layout.chunk);
  attempt(H5Pset_chunk(*creation, most.size(), most.data()));
  declare_filter(*creation, layout, compression, attempt);
  // The library wants an array to have room to grow as long as its chunks.
  for (std::size_t axis = 0; axis < most.size(); ++axis)
    most[axis] = std::max<hsize_t>(most[axis], layout.extent[axis]);
  return std::make_unique<DatasetSink>(
      create_dataset(open_->file, dataset, *type_of(layout.sample, attempt), extent_of(layout.extent),
                     creation, attempt, most.data()),
      layout, compression, open_->behind, open_->cannot_write(dataset));
}

void Writer::create_deflated_frames(const std::string& dataset, Shape shape, DType dtype) {
  const Lock lock;
  const Attempt attempt = open_->writing(dataset);
  const Handle creation = dataset_creation(attempt);
  attempt(H5Pset_chunk(*creation, 3, extent_of(Shape{1, shape.rows, shape.columns}).data()));
  attempt(H5Pset_shuffle(*creation));
  attempt(H5Pset_deflate(*creation, 1));
  create_dataset(open_->file, dataset, *type_of(SampleType::of(dtype), attempt), extent_of(shape), creation,
                 attempt);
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

std::vector<Bytes> reserve_doubles(const std::filesystem::path& file,
                                   const std::vector<std::string>& datasets, const Extent& extent) {
  const Lock lock;
  const Attempt attempt("cannot write " + file.string());
  const Handle access = file_access();
  attempt(H5Pset_alignment(*access, aligned_from, io_alignment));
  Handle opened = attempt.own(H5Fopen(file.c_str(), H5F_ACC_RDWR, *access));

  const Handle creation = reserving_creation(attempt);
  std::vector<Bytes> offsets;
  for (const std::string& name : datasets) {
    const Handle dataset =
        create_dataset(opened, name, H5T_NATIVE_DOUBLE, extent_of(extent), creation, attempt);
    offsets.push_back(product(extent) == 0 ? HADDR_UNDEF : offset_of(dataset, attempt));
  }
  attempt(H5Fclose(opened.release()));
  return offsets;
}

}  // namespace sinoflow::inline formats::hdf5
