#include "formats/storage/draft_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "formats/storage/publishing.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {
namespace {

namespace fs = std::filesystem;

// Within the hidden folder.
constexpr const char* new_files = "new";
constexpr const char* old_files = "old";

fs::path draft_path_for(const fs::path& parent, std::string name) {
  std::replace(name.begin(), name.end(), '/', '%');
  return parent / fmt::format(".{}.partial", name);
}

void remove_draft(const fs::path& path) {
  std::error_code ignored;
  for (const char* part : {new_files, old_files}) fs::remove_all(path / part, ignored);
  rmdir(path.c_str());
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
                "Wait for it, or give the output another name.");
  }
  std::error_code error;
  for (const char* left_over : {new_files, old_files}) {
    fs::remove_all(draft_path_ / left_over, error);
    check_written(error, draft_path_);
  }
  if (mkdir((draft_path_ / new_files).c_str(), 0777) != 0) {
    const int cause = errno;
    rmdir(draft_path_.c_str());
    errno = cause;
    fail_to_write(final_path_);
  }
  files_.emplace(draft_path_ / new_files, final_path_, StreamedFile::Existing::refuse);
}

DraftFolder::~DraftFolder() {
  files_.reset();  // NFS cannot remove a folder that has open files.
  remove_draft(draft_path_);
}

void DraftFolder::publish(const std::vector<fs::path>& kept) {
  files().close();
  SyncBatch batch(draft_path_ / new_files, final_path_);
  batch.add_all();
  batch.sync();
  give_final_name(draft_path_ / new_files, final_path_, draft_path_ / old_files, kept);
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
    if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) remove_draft(entry.path());
  }
}

}  // namespace sinoflow::inline formats
