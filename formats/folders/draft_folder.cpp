#include "formats/folders/draft_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

namespace fs = std::filesystem;

// Complete files stay open on their way to the disk, within these bounds.
constexpr Bytes most_cached = 4_MiB;
constexpr std::size_t most_open_files = 64;

/// Syncing the whole file system costs one wait for any number of files, but also waits for others' data.
constexpr std::size_t most_files_synced_singly = 256;

// Within the hidden folder.
constexpr const char* new_files = "new";
constexpr const char* old_files = "old";

fs::path draft_path_for(const fs::path& parent, std::string name) {
  std::replace(name.begin(), name.end(), '/', '%');
  return parent / fmt::format(".{}.partial", name);
}

void check(const std::error_code& error, const fs::path& path) {
  if (!error) return;
  errno = error.value();
  fail_to_write(path);
}

/// Of a file or a folder. False, with `errno` set, on a failure.
bool sync(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && (fsync(file.get()) == 0 || errno == EINVAL);
}

}  // namespace

DraftFolder::DraftFolder(const fs::path& parent, const std::string& name)
    : final_path_((parent.empty() ? "." : parent) / name), draft_path_(draft_path_for(parent, name)) {
  if (mkdir(draft_path_.c_str(), 0777) != 0 && errno != EEXIST) fail_to_write(final_path_);
  // What is in it will be removed, so a link to somewhere else is not followed.
  lock_ = Descriptor(open(draft_path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!lock_) fail_to_write(draft_path_);
  // Where the file system has no locks, there is nothing to do but go on.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(fmt::format("another run is writing {}", final_path_.string()),
                "Wait for it, or choose another --output-folder-name.");
  }
  std::error_code error;
  for (const char* left_over : {new_files, old_files}) {
    fs::remove_all(draft_path_ / left_over, error);
    check(error, draft_path_);
  }
  if (mkdir((draft_path_ / new_files).c_str(), 0777) != 0) {
    const int cause = errno;
    rmdir(draft_path_.c_str());
    errno = cause;
    fail_to_write(final_path_);
  }
  early_sync_.emplace(draft_path_ / new_files);
}

DraftFolder::~DraftFolder() {
  early_sync_.reset();
  flushing_.clear();  // NFS cannot remove a folder that has open files.
  std::error_code ignored;
  if (!is_published_) fs::remove_all(draft_path_, ignored);
}

std::unique_ptr<StreamedFile> DraftFolder::create(const std::string& file_name) const {
  const fs::path path = draft_path_ / new_files / file_name;
  if (file_name.find('/') != std::string::npos) {
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    check(error, final_path_ / file_name);
  }
  return std::make_unique<StreamedFile>(path, final_path_ / file_name);
}

void DraftFolder::add(std::unique_ptr<StreamedFile> file) {
  file->start_flush();
  early_sync_->note_written(file->size());
  std::unique_lock lock(mutex_);
  ++files_;
  cached_ += file->cached();
  flushing_.push_back(std::move(file));
  while (cached_ > most_cached || flushing_.size() > most_open_files) {
    const std::unique_ptr<StreamedFile> oldest = std::move(flushing_.front());
    flushing_.pop_front();
    cached_ -= oldest->cached();
    lock.unlock();  // Other threads need not wait for the disk too.
    oldest->close();
    lock.lock();
  }
}

void DraftFolder::write(const std::string& file_name, std::span<const std::byte> contents) {
  std::unique_ptr<StreamedFile> file = create(file_name);
  file->append(contents);
  add(std::move(file));
}

std::error_code DraftFolder::link(const std::string& name, const fs::path& target) const {
  std::error_code failure;
  fs::create_directory_symlink(target, draft_path_ / new_files / name, failure);
  return failure;
}

void DraftFolder::publish() {
  for (; !flushing_.empty(); flushing_.pop_front()) flushing_.front()->close();
  sync_files();
  take_final_name();
  is_published_ = true;
  // The result is whole and in its place: nothing that follows is worth failing the run for.
  sync(final_path_.parent_path());
  std::error_code ignored;
  fs::remove_all(draft_path_, ignored);
}

void DraftFolder::sync_files() const {
  if (files_ > most_files_synced_singly) {
    if (syncfs(lock_.get()) != 0) fail_to_write(final_path_);
    return;
  }
  std::error_code error;
  const fs::path fresh = draft_path_ / new_files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fresh, error)) {
    if (!sync(entry.path())) fail_to_write(final_path_ / entry.path().lexically_relative(fresh));
  }
  check(error, final_path_);
  if (!sync(fresh)) fail_to_write(final_path_);
}

void DraftFolder::take_final_name() const {
  std::error_code error;
  fs::create_directories(final_path_.parent_path(), error);
  check(error, final_path_);
  const fs::path fresh = draft_path_ / new_files;
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, final_path_.c_str(), RENAME_EXCHANGE) == 0) return;

  // Either nothing has the name, or the file system cannot exchange, as NFS cannot.
  const fs::path aside = draft_path_ / old_files;
  if (rename(final_path_.c_str(), aside.c_str()) != 0 && errno != ENOENT) fail_to_write(final_path_);
  fs::rename(fresh, final_path_, error);
  if (error) rename(aside.c_str(), final_path_.c_str());
  check(error, final_path_);
}

void sweep_draft_folders(const fs::path& parent, std::chrono::hours age) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') || !name.ends_with(".partial")) continue;
    // Only a draft of ours has that folder. One that has set an earlier result aside is the only copy of it.
    const fs::file_time_type written = fs::last_write_time(entry.path() / new_files, error);
    if (error || fs::file_time_type::clock::now() - written < age ||
        fs::exists(entry.path() / old_files, error))
      continue;
    const Descriptor lock(open(entry.path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), error);
  }
}

}  // namespace sinoflow
