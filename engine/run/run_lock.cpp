#include "engine/run/run_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "formats/storage/streamed_file.hpp"
#include "runtime/core/ticker.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/small_files.hpp"
#include "runtime/method/exporter.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::engine {
namespace {

constexpr std::chrono::seconds between_beats(2);
constexpr std::chrono::seconds heartbeat_timeout(10);
/// Well beyond what the clocks of two nodes differ by.
constexpr std::chrono::minutes surely_dead(10);

std::filesystem::path lock_path(const std::filesystem::path& run_folder) {
  return run_folder / unfinished_folder / stores::lock_name;
}

std::string holder_in(const std::string& contents) { return contents.substr(0, contents.find('\n')); }

Error folder_in_use(const std::filesystem::path& run_folder) {
  const std::string holder = holder_in(read_small_file(lock_path(run_folder)));
  return Error(fmt::format("{} is in use by another run{}", run_folder.string(),
                           holder.empty() ? "" : ", on " + holder),
               "Wait for it, or use another OUT_DIR.");
}

bool still_has_name(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

bool may_have_live_holder(const std::filesystem::path& path) {
  std::error_code ignored;
  return !read_small_file(path).empty() &&
         std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(path, ignored) <
             surely_dead;
}

bool shows_heartbeat(const std::filesystem::path& path) {
  constexpr std::chrono::milliseconds poll_interval(250);
  const std::string before = read_small_file(path);
  for (auto waited = poll_interval; waited < heartbeat_timeout; waited += poll_interval) {
    std::this_thread::sleep_for(poll_interval);
    if (read_small_file(path) != before) return true;
  }
  return false;
}

}  // namespace

bool RunLock::has_no_remote_heartbeat(const std::filesystem::path& run_folder) {
  const std::filesystem::path path = lock_path(run_folder);
  return read_small_file(path).starts_with(host_name() + " ") || !may_have_live_holder(path);
}

RunLock::RunLock(const std::filesystem::path& run_folder) : path_(lock_path(run_folder)) {
  bool is_locked = false;
  // A run that is ending may remove the file and the folder at any point.
  while (!file_ || !still_has_name(file_, path_)) {
    if (mkdir(path_.parent_path().c_str(), 0777) != 0 && errno != EEXIST) fail_to_write(run_folder);
    if (std::error_code ignored; std::filesystem::is_symlink(path_.parent_path(), ignored)) {
      throw Error(path_.parent_path().string() + " is a link, and what it leads to would be cleared",
                  "Remove the link.");
    }
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (!file_ && errno != ENOENT) fail_to_write(run_folder);
    is_locked = file_ && flock(file_.get(), LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && errno == EWOULDBLOCK) throw folder_in_use(run_folder);
  }
  const bool is_in_doubt = is_locked ? !has_no_remote_heartbeat(run_folder) : may_have_live_holder(path_);
  if (is_in_doubt && shows_heartbeat(path_)) throw folder_in_use(run_folder);
  // On a full disk the lock alone must do: the next thing may be to clear what fills it.
  beat();
  ticker_ = start_ticker(between_beats, [this] {
    beat();
    fdatasync(file_.get());
  });
}

RunLock::~RunLock() {
  ticker_ = {};
  unlink(path_.c_str());
  file_ = {};
  rmdir(path_.parent_path().c_str());
}

bool RunLock::beat() {
  const std::string text = fmt::format("{} as process {}\n{}\n", host_name(), getpid(), ++beats_);
  return pwrite(file_.get(), text.data(), text.size(), 0) > 0;
}

}  // namespace sinoflow::engine
