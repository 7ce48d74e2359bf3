#pragma once

#include <hdf5.h>

#include <cerrno>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

// What the sources of this folder share. Nothing outside it includes this header.

namespace sinoflow::inline formats::hdf5 {

/// Held round every call into the library, which sites often build without thread safety. It may be nested.
class Lock {
 public:
  Lock();

 private:
  std::lock_guard<std::recursive_mutex> guard_;
};

/// Owns an identifier of any kind. It is empty where the call that made it failed.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  explicit operator bool() const { return id_ >= 0; }
  hid_t operator*() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

class Attempt;

/// The root is "". Empty where `path` leads nowhere.
Handle open_object(hid_t file, const std::string& path);

/// Why the latest call failed, from the bottom of the library's error stack.
std::string last_cause();

/// The same as the end of a sentence about an object or a file: it is damaged, or too new for the library.
std::string last_fault();

/// The library passes over some of its failures, and we take others for an object that is not there. So where
/// memory or open files have run out since the last call, this throws, and not an `Error`.
void require_resources();
void note_system_error(int error);

/// For the library's iterations: adds a name to a vector of strings. No exception may pass through the
/// library.
template <class Info>
herr_t keep_name(hid_t /*object*/, const char* name, const Info* /*info*/, void* names) try {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
} catch (const std::bad_alloc&) {
  note_system_error(ENOMEM);
  return -1;
}

/// The same for all paths that lead to an object, through whatever links.
std::string identity_of(hid_t object, const Attempt& attempt);

/// Empty for a scalar, and {0} for a null dataspace.
std::vector<std::size_t> extent_of_space(hid_t space, const Attempt& attempt);

/// The name by which the file that holds `object` was opened.
std::string file_name_of(hid_t object);

/// Turns the failures of one piece of work into an `Error` that reads "WHAT: cause".
class Attempt {
 public:
  explicit Attempt(std::string what) : what_(std::move(what)) {}

  template <class Status>
  Status operator()(Status status) const {
    if (status < 0) fail();
    return status;
  }
  Handle own(hid_t id) const { return Handle((*this)(id)); }
  [[noreturn]] void fail() const;

 private:
  std::string what_;
};

}  // namespace sinoflow::inline formats::hdf5
