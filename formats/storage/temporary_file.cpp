#include "formats/storage/temporary_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <random>
#include <system_error>

#include "formats/storage/streamed_file.hpp"
#include "runtime/core/error.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow::inline formats {
namespace {

constexpr std::string_view prefix = "sinoflow-temporary-";

std::string host_prefix() { return fmt::format("{}{}.", prefix, host_name()); }

bool is_abandoned(const std::filesystem::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (!is_temporary_file(name)) return false;
  // On some cluster file systems a lock holds on its own node alone, so another node's file must also be old.
  std::error_code error;
  const auto age = std::filesystem::file_time_type::clock::now() - entry.last_write_time(error);
  if (error || (!name.starts_with(host_prefix()) && age < std::chrono::hours(24))) return false;
  const Descriptor file(open(entry.path().c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  return file && flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace

TemporaryFile::TemporaryFile(const std::filesystem::path& folder, Use use) {
  // No name comes twice, since a later attempt at a run knows its scratch files by them.
  std::random_device random;
  while (!lock_) {
    path_ = folder / fmt::format("{}{}.{:08x}{:08x}", host_prefix(), getpid(), random(), random());
    lock_ = Descriptor(
        open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, use == Use::scratch ? 0600 : 0666));
    if (!lock_ && errno != EEXIST) {
      throw Error(fmt::format("cannot create a file in {}: {}", folder.string(),
                              std::generic_category().message(errno)),
                  errno == ENOSPC || errno == EDQUOT
                      ? "Free some space there, or use a folder on another disk."
                      : "Use a folder that you may write to.");
    }
    // Another run's sweep may have come between the creation and the lock.
    if (lock_ && flock(lock_.get(), LOCK_EX) == 0 && access(path_.c_str(), F_OK) != 0) lock_ = {};
  }
}

TemporaryFile::~TemporaryFile() {
  if (!path_.empty() && !is_left_) unlink(path_.c_str());
}

void TemporaryFile::sync() const {
  if (fdatasync(lock_.get()) != 0 && errno != EINVAL) fail_to_write(path_);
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

void write_whole_file(const std::filesystem::path& path, std::string_view contents) {
  write_whole_file(path, [&](std::ostream& file) { file << contents; });
}

void write_whole_file(const std::filesystem::path& path, FunctionRef<void(std::ostream&)> write) {
  TemporaryFile temporary(path.parent_path());
  std::ofstream file(temporary.path(), std::ios::binary);
  write(file);
  file.close();
  if (!file) fail_to_write(path);
  temporary.sync();
  temporary.publish_as(path);
}

bool is_temporary_file(const std::filesystem::path& path) {
  return fnmatch(fmt::format("{}*.+([0-9]).+([0-9a-f])?(.partial)", prefix).c_str(), path.filename().c_str(),
                 FNM_EXTMATCH) == 0;
}

void sweep_temporary_files(const std::filesystem::path& folder, const std::set<std::string>& spared) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (!spared.contains(entry.path().filename()) && is_abandoned(entry))
      std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace sinoflow::inline formats
