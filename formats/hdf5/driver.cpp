#include "formats/hdf5/driver.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <memory>
#include <tuple>

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

#include <array>
#include <stdexcept>
#include <utility>

#include "formats/hdf5/linked_files.hpp"
#include "formats/storage/inputs.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

constexpr Bytes metadata_cache = 256_KiB;  // As stored. Decoded, it is several times as large.
/// All names of a group may be one entry of the cache, which each look-up would read again if it did not fit.
constexpr Bytes metadata_cache_for_large_entries = 32_MiB;

struct OpenFile : H5FD_t {
  int descriptor = -1;
  dev_t device = 0;
  ino_t inode = 0;
  haddr_t allocated = 0;
  haddr_t length = 0;
  bool is_read_only = false;
  /// HDF5 shares an open file, and with it the sources that a virtual dataset has opened. A second run would
  /// never see those being opened, so each recording gets a file of its own.
  std::shared_ptr<const InputFiles> recording;
};

/// While it is set, a read or write of raw data is noted here and not carried out.
ChunkPlace* noted_chunk = nullptr;

/// The start of the file that was read last. Most of a file's metadata lie there, and the library asks for
/// them in small pieces, each of which would wait for the storage.
struct Head {
  const OpenFile* file = nullptr;
  Bytes size = 0;
  std::array<char, 48_KiB> bytes;
} head;

OpenFile& ours(H5FD_t* file) { return *static_cast<OpenFile*>(file); }
const OpenFile& ours(const H5FD_t* file) { return *static_cast<const OpenFile*>(file); }

herr_t report(const char* cause) {
  H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_SYSERRSTR, "%s", cause);
  return -1;
}

herr_t report(int error) {
  note_system_error(error);
  return report(std::strerror(error));
}

H5FD_t* open_file(const char* name, unsigned access, hid_t /*properties*/, haddr_t /*largest*/) {
  const bool is_read_only = (access & H5F_ACC_RDWR) == 0;
  if (is_read_only && !may_be_followed(name)) {
    report(ENOENT);
    return nullptr;
  }
  // Without O_NONBLOCK, a name that turns out to be a pipe would hang.
  int flags = O_CLOEXEC | O_NONBLOCK | (is_read_only ? O_RDONLY : O_RDWR);
  if ((access & H5F_ACC_CREAT) != 0) flags |= O_CREAT;
  if ((access & H5F_ACC_TRUNC) != 0) flags |= O_TRUNC;
  if ((access & H5F_ACC_EXCL) != 0) flags |= O_EXCL;
  const int descriptor = ::open(name, flags, 0666);
  struct stat status {};
  if (descriptor < 0 || ::fstat(descriptor, &status) != 0) {
    report(errno);
    if (descriptor >= 0) ::close(descriptor);
    return nullptr;
  }
  try {
    if (is_read_only) note_input(name);
    return new OpenFile{{},
                        descriptor,
                        status.st_dev,
                        status.st_ino,
                        0,
                        static_cast<haddr_t>(status.st_size),
                        is_read_only,
                        is_read_only ? recorded_inputs() : nullptr};
  } catch (const std::bad_alloc&) {
    ::close(descriptor);
    report(ENOMEM);
    return nullptr;
  }
}

herr_t close_file(H5FD_t* file) {
  const std::unique_ptr<OpenFile> owned(&ours(file));
  if (head.file == owned.get()) head.file = nullptr;
  return ::close(owned->descriptor) == 0 ? 0 : report(errno);
}

int compare_files(const H5FD_t* left, const H5FD_t* right) {
  const auto first = std::tie(ours(left).device, ours(left).inode, ours(left).recording);
  const auto second = std::tie(ours(right).device, ours(right).inode, ours(right).recording);
  return first < second ? -1 : static_cast<int>(second < first);
}

herr_t note_chunk(haddr_t offset, size_t size) {
  noted_chunk->offset = offset;
  noted_chunk->size = static_cast<std::uint32_t>(size);
  return size <= std::numeric_limits<std::uint32_t>::max() ? 0 : report(EFBIG);
}

bool read_from_head(const OpenFile& file, haddr_t offset, std::span<char> memory) {
  if (!file.is_read_only || offset > head.bytes.size() || memory.size() > head.bytes.size() - offset)
    return false;
  if (std::exchange(head.file, &file) != &file)
    head.size = std::max<ssize_t>(::pread(file.descriptor, head.bytes.data(), head.bytes.size(), 0), 0);
  if (offset + memory.size() > head.size) return false;
  std::copy_n(head.bytes.data() + offset, memory.size(), memory.data());
  return true;
}

herr_t read_bytes(H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset, size_t size,
                  void* memory) {
  if (noted_chunk != nullptr && kind == H5FD_MEM_DRAW) return note_chunk(offset, size);
  auto* next = static_cast<char*>(memory);
  if (read_from_head(ours(file), offset, {next, size})) return 0;
  while (size > 0) {
    const ssize_t count = ::pread(ours(file).descriptor, next, size, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return report(errno);
    if (count == 0 && offset < ours(file).length) return report("the file has been cut short meanwhile");
    if (count == 0) break;
    next += count;
    offset += count;
    size -= count;
  }
  std::fill_n(next, size, 0);  // The library reads ahead, past the end of a file.
  return 0;
}

herr_t write_bytes(H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset, size_t size,
                   const void* memory) {
  if (noted_chunk != nullptr && kind == H5FD_MEM_DRAW) return note_chunk(offset, size);
  const auto* next = static_cast<const char*>(memory);
  while (size > 0) {
    const ssize_t count = ::pwrite(ours(file).descriptor, next, size, static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return report(errno);
    next += count;
    offset += count;
    size -= count;
  }
  ours(file).length = std::max(ours(file).length, offset);
  return 0;
}

herr_t fit_length(H5FD_t* file, hid_t /*transfer*/, hbool_t /*closing*/) {
  OpenFile& open = ours(file);
  if (open.length == open.allocated) return 0;
  if (::ftruncate(open.descriptor, static_cast<off_t>(open.allocated)) != 0) return report(errno);
  open.length = open.allocated;
  return 0;
}

H5FD_class_t describe_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 511;  // The last of the numbers that are left to applications.
#endif
  driver.name = "sinoflow";
  driver.maxaddr = std::numeric_limits<off_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open_file;
  driver.close = close_file;
  driver.cmp = compare_files;
  driver.read = read_bytes;
  driver.write = write_bytes;
  driver.truncate = fit_length;
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA | H5FD_FEAT_DATA_SIEVE |
                H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return ours(file).length; };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return ours(file).allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    // A SWMR writer records the file's end only as it closes, which one that was killed never did.
    ours(file).allocated = ours(file).is_read_only ? std::max(end, ours(file).length) : end;
    return 0;
  };
  driver.get_handle = [](H5FD_t* file, hid_t, void** handle) {
    *handle = &ours(file).descriptor;
    return 0;
  };
  const H5FD_mem_t free_lists[] = H5FD_FLMAP_DICHOTOMY;
  std::copy(std::begin(free_lists), std::end(free_lists), std::begin(driver.fl_map));
  return driver;
}

}  // namespace

Handle file_access() {
  const Attempt attempt("cannot start the HDF5 library");
  static const hid_t driver = [&] {
    const H5FD_class_t description = describe_driver();
    return attempt(H5FDregister(&description));
  }();
  Handle access = attempt.own(H5Pcreate(H5P_FILE_ACCESS));
  attempt(H5Pset_driver(*access, driver, nullptr));

  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  attempt(H5Pget_mdc_config(*access, &cache));
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = metadata_cache;
  cache.max_size = metadata_cache_for_large_entries;
  cache.incr_mode = H5C_incr__off;
  cache.decr_mode = H5C_decr__off;
  cache.flash_incr_mode = H5C_flash_incr__add_space;
  attempt(H5Pset_mdc_config(*access, &cache));
  attempt(H5Pset_cache(*access, 0, 0, 0, 1.0));  // No chunk cache: chunks are decoded in leased memory.
  return access;
}

Bytes allocate_chunk(hid_t dataset, const hsize_t* corner, std::span<const std::byte> stored,
                     const Attempt& attempt) {
  ChunkPlace place;
  noted_chunk = &place;
  const herr_t status = H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner, stored.size(), stored.data());
  noted_chunk = nullptr;
  attempt(status);
  if (place.size != stored.size())
    throw std::logic_error("HDF5 has not handed a chunk to its driver in one piece");
  return place.offset;
}

std::optional<ChunkPlace> locate_chunk(hid_t dataset, const hsize_t* corner, const Attempt& attempt) {
  ChunkPlace place;
  char untouched = 0;
  noted_chunk = &place;
#if H5_VERSION_GE(2, 0, 0)
  std::size_t room = SIZE_MAX;  // With less than the chunk, HDF5 would not ask the driver for it.
  const herr_t status =
      H5Dread_chunk2(dataset, H5P_DEFAULT, corner, &place.skipped_filters, &untouched, &room);
#else
  const herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, corner, &place.skipped_filters, &untouched);
#endif
  noted_chunk = nullptr;
  if (status >= 0) return place;

  // A chunk that is absent fails in the dataset layer itself; a damaged index fails below it.
  hid_t layer = H5I_INVALID_HID;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* major) {
    if (depth == 0) *static_cast<hid_t*>(major) = error->maj_num;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &layer);
  if (layer != H5E_DATASET_g) attempt.fail();
  return std::nullopt;
}

}  // namespace sinoflow::inline formats::hdf5
