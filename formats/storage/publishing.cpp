#include "formats/storage/publishing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "formats/storage/descriptor.hpp"
#include "formats/storage/streamed_file.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats {
namespace {

namespace fs = std::filesystem;

/// Syncing the whole file system costs one wait for any number of files, but also waits for others' data.
constexpr std::size_t most_files_synced_singly = 256;
/// The allowance for the program has room for their threads.
constexpr std::size_t most_syncs_in_flight = 15;

void replace_folder(const fs::path& fresh, const fs::path& final_path, const fs::path& aside) {
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, final_path.c_str(), RENAME_EXCHANGE) == 0) return;

  // Either nothing has the name, or the file system cannot exchange, as NFS cannot.
  if (rename(final_path.c_str(), aside.c_str()) != 0 && errno != ENOENT) fail_to_write(final_path);
  std::error_code error;
  fs::rename(fresh, final_path, error);
  if (error) rename(aside.c_str(), final_path.c_str());
  check_written(error, final_path);
}

/// Meanwhile the old folder lies beside the new one, where nothing is ever cleared: a kill loses none of it.
void replace_folder_keeping(const fs::path& fresh, const fs::path& final_path,
                            const std::vector<fs::path>& kept) {
  std::error_code error;
  for (const fs::path& name : kept) {
    if (!fs::exists(fs::symlink_status(fresh / name, error))) continue;
    throw Error(
        "the new result would replace " + (final_path / name).string() + ", which sinoflow did not write",
        "Move it out of that folder.");
  }
  std::string old = final_path.string() + ".old-XXXXXX";
  if (mkdtemp(old.data()) == nullptr) fail_to_write(final_path);
  fs::rename(final_path, old, error);
  if (error) rmdir(old.c_str());
  check_written(error, final_path);
  fs::rename(fresh, final_path, error);
  if (error) rename(old.c_str(), final_path.c_str());
  check_written(error, final_path);
  for (const fs::path& name : kept) {
    fs::create_directories((final_path / name).parent_path(), error);
    if (!error) fs::rename(old / name, final_path / name, error);
    if (!error) continue;
    throw Error("cannot move " + (old / name).string() + " into the new result: " + error.message(),
                "Take your files out of " + old + ", and remove it.");
  }
  fs::remove_all(old, error);
}

}  // namespace

bool sync_path(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && (fsync(file.get()) == 0 || errno == EINVAL);
}

bool SyncBatch::is_full() const { return paths_.size() > most_files_synced_singly; }

void SyncBatch::add(fs::path file) {
  while (!is_full() && paths_.insert(file).second && file != root_) file = file.parent_path();
}

void SyncBatch::add_all() {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root_, error), end; entry != end && !is_full();
       entry.increment(error))
    add(entry->path());
  check_written(error, shown_);
}

void SyncBatch::sync() const {
  if (is_full()) {
    const Descriptor root(open(root_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!root || syncfs(root.get()) != 0) fail_to_write(shown_);
    return;
  }
  const std::vector paths(paths_.begin(), paths_.end());
  // A pool of its own, since a checkpoint is also saved after its run has been stopped.
  constexpr std::size_t files_per_stream = 4;
  const IoPool pool({.waiting = std::min(paths.size() / files_per_stream, most_syncs_in_flight)});
  io::for_each(paths.size(), [&](std::size_t index) {
    const fs::path& path = paths[index];
    const io::Wait wait;
    if (!sync_path(path)) fail_to_write(path == root_ ? shown_ : shown_ / path.lexically_relative(root_));
  });
}

void give_final_name(const fs::path& fresh, const fs::path& final_path, const fs::path& aside,
                     const std::vector<fs::path>& kept) {
  std::error_code error;
  fs::create_directories(final_path.parent_path(), error);
  check_written(error, final_path);
  if (!kept.empty()) {
    replace_folder_keeping(fresh, final_path, kept);
  } else if (fs::is_directory(fresh, error)) {
    replace_folder(fresh, final_path, aside);
  } else if (rename(fresh.c_str(), final_path.c_str()) != 0) {
    if (errno != EISDIR) fail_to_write(final_path);
    throw Error("cannot write " + final_path.string() + ": Is a directory", "Move away what has that name.");
  }
  // The result is whole and in its place, so this is not worth failing for.
  std::ignore = sync_path(final_path.parent_path());
}

}  // namespace sinoflow::inline formats
