#include "formats/hdf5/library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "formats/hdf5/filters.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::hdf5 {
namespace {

std::recursive_mutex library_mutex;
/// ENOMEM, EMFILE or ENFILE, until it is reported.
int exhaustion = 0;

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* cause) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
  return 0;
}

/// Stands in for the library's printing of each failure.
herr_t note_failure(hid_t /*stack*/, void* /*unused*/) {
  if (errno == ENOMEM) note_system_error(std::exchange(errno, 0));
  return 0;
}

std::string address_of(hid_t object, const Attempt& attempt) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  attempt(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  return {reinterpret_cast<const char*>(&info.token), sizeof info.token};
#else
  H5O_info_t info{};
  attempt(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  return std::to_string(info.addr);
#endif
}

/// Thread-safe builds keep the handler and the failures for each thread, and would leak the last failure.
struct ThreadErrors {
  ThreadErrors() { H5Eset_auto2(H5E_DEFAULT, note_failure, nullptr); }
  ~ThreadErrors() {
    const std::scoped_lock lock(library_mutex);
    H5Eclear2(H5E_DEFAULT);
  }
};

}  // namespace

Lock::Lock() : guard_(library_mutex) {
  // The library's own tidying at exit crashes on a file that could not be closed, as on a full disk.
  [[maybe_unused]] static const herr_t no_tidying = H5dont_atexit();
  thread_local const ThreadErrors errors;
  [[maybe_unused]] static const bool has_filters = (register_filters(), true);
}

Handle::~Handle() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

Handle open_object(hid_t file, const std::string& path) {
  Handle object(H5Oopen(file, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
  require_resources();
  return object;
}

std::string last_cause() {
  std::string cause = "the HDF5 library gives no reason";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  std::replace(cause.begin(), cause.end(), '\n', ' ');
  return cause;
}

std::vector<std::size_t> extent_of_space(hid_t space, const Attempt& attempt) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::array<hsize_t, H5S_MAX_RANK> extent{};
  return {extent.begin(), extent.begin() + attempt(H5Sget_simple_extent_dims(space, extent.data(), nullptr))};
}

std::string file_name_of(hid_t object) {
  const Attempt attempt("cannot tell the name of an HDF5 file");
  std::string name(attempt(H5Fget_name(object, nullptr, 0)), '\0');
  attempt(H5Fget_name(object, name.data(), name.size() + 1));
  return name;
}

std::string last_fault() {
  const std::string cause = last_cause();
  if (cause.find("version") == std::string::npos) return fmt::format("is damaged ({})", cause);
  return fmt::format(
      "is too new for HDF5 {}.{}, which this sinoflow is built with ({}). Write it with libver='v110' or "
      "earlier, or use a build with a newer HDF5, such as conda-forge's",
      H5_VERS_MAJOR, H5_VERS_MINOR, cause);
}

void require_resources() {
  const int error = std::exchange(exhaustion, 0);
  if (error == ENOMEM) throw std::bad_alloc();
  if (error != 0)
    throw std::system_error(error, std::generic_category(),
                            "raise 'ulimit -n'; an HDF5 file cannot be opened");
}

void note_system_error(int error) {
  if (error == ENOMEM || error == EMFILE || error == ENFILE) exhaustion = error;
}

std::string identity_of(hid_t object, const Attempt& attempt) {
  // The library numbers a linked file anew each time that it opens it.
  return std::filesystem::weakly_canonical(file_name_of(object)).native() + ":" + address_of(object, attempt);
}

void Attempt::fail() const {
  require_resources();
  throw Error(what_ + ": " + last_cause());
}

}  // namespace sinoflow::inline formats::hdf5
