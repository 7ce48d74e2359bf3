#include "formats/hdf5/library.hpp"

#include <algorithm>

#include "formats/hdf5/filters.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::hdf5 {
namespace {

std::recursive_mutex library_mutex;

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* cause) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
  return 0;
}

}  // namespace

Lock::Lock() : guard_(library_mutex) {
  // The library's own tidying at exit crashes on a file that could not be closed, as on a full disk.
  [[maybe_unused]] static const herr_t no_tidying = H5dont_atexit();
  // Thread-safe builds keep this setting for each thread.
  [[maybe_unused]] thread_local const herr_t silence = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  [[maybe_unused]] static const bool has_filters = (register_filters(), true);
}

Handle::~Handle() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

Handle open_object(hid_t file, const std::string& path) {
  return Handle(H5Oopen(file, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
}

std::string last_cause() {
  std::string cause = "the HDF5 library gives no reason";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  std::replace(cause.begin(), cause.end(), '\n', ' ');
  return cause;
}

std::string file_name_of(hid_t object) {
  const Attempt attempt("cannot tell the name of an HDF5 file");
  std::string name(attempt(H5Fget_name(object, nullptr, 0)), '\0');
  attempt(H5Fget_name(object, name.data(), name.size() + 1));
  return name;
}

void Attempt::fail() const { throw Error(what_ + ": " + last_cause()); }

}  // namespace sinoflow::hdf5
