#include "stores/temporary_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <system_error>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

constexpr std::string_view prefix = "sinoflow-temporary-";

std::string host_prefix() {
  utsname system{};
  uname(&system);
  return fmt::format("{}{}.", prefix, static_cast<const char*>(system.nodename));
}

bool is_abandoned(const std::filesystem::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (!name.starts_with(prefix)) return false;
  // On some cluster file systems a lock holds on its own node alone, so another node's file must also be old.
  std::error_code error;
  const auto age = std::filesystem::file_time_type::clock::now() - entry.last_write_time(error);
  if (error || (!name.starts_with(host_prefix()) && age < std::chrono::hours(24))) return false;
  const Descriptor file(open(entry.path().c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  return file && flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace

TemporaryFile::TemporaryFile(const std::filesystem::path& folder) {
  static std::atomic<unsigned> count = 0;
  while (!lock_) {
    path_ = folder / fmt::format("{}{}.{}", host_prefix(), getpid(), count++);
    lock_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!lock_ && errno != EEXIST) {
      throw Error(fmt::format("cannot create a file in {}: {}", folder.string(),
                              std::generic_category().message(errno)),
                  "Use a folder that you may write to.");
    }
    // Another run's sweep may have come between the creation and the lock.
    if (lock_ && flock(lock_.get(), LOCK_EX) == 0 && access(path_.c_str(), F_OK) != 0) lock_ = {};
  }
}

TemporaryFile::~TemporaryFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void TemporaryFile::publish_as(const std::filesystem::path& final_path) {
  std::error_code error;
  std::filesystem::rename(path_, final_path, error);
  if (error)
    throw Error(fmt::format("cannot write {}: {}", final_path.string(), error.message()),
                "Move away what has that name.");
  path_.clear();
  lock_ = {};  // HDF5 readers would take it for a writer's.
}

void sweep_temporary_files(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (is_abandoned(entry)) std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace sinoflow
