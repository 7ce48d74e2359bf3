// A library for LD_PRELOAD that puts a fault into a program's writes, syncs and renames.
//
//   FAULT_CALL      Which of them, counted from 1. Those on the logs, the lock and the terminal do not count.
//   FAULT_PATH      Only those count whose file's path holds this.
//   FAULT           What happens there; see `strike`.
//   FAULT_CLOCK     If set, the steady clock gains 0.1 s with each call, so that checkpoints come often. It
//                   also starts far ahead of the kernel's, so that no timed wait ends by itself.
//   FAULT_NO_LOCKS  If set, the file system has no locks.
//   FAULT_SLOW      If set, it is Lustre, caches nothing, and each request waits for a random time.
//                   At the end, the program tells how many were in flight at once, and how many were
//                   overtaken.
//   FAULT_READS     If set, the vectored reads count, and nothing else.
//
// Nothing is really synced, which keeps tests quick. But to rename what has not been synced ends the program.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>

namespace {

namespace fs = std::filesystem;

constexpr int unsynced_status = 99;

std::atomic<long> all_calls = 0;
std::atomic<long> counted_calls = 0;
std::atomic<bool> is_full = false;

std::mutex mutex;

/// By inode. It is never destroyed, as the program may write to its very end.
std::set<ino_t>& unsynced_files() {
  static auto* const files = new std::set<ino_t>;
  return *files;
}

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void tell(const std::string& line) { syscall(SYS_write, STDERR_FILENO, line.data(), line.size()); }

fs::path link_to(int file) { return "/proc/self/fd/" + std::to_string(file); }

/// Empty for all but files and folders.
std::string path_of(int file) {
  std::error_code ignored;
  const fs::path link = link_to(file);
  const bool is_on_disk = fs::is_regular_file(link, ignored) || fs::is_directory(link, ignored);
  return file > STDERR_FILENO && is_on_disk ? fs::read_symlink(link, ignored).string() : "";
}

ino_t inode_of(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Returns the error that the call fails with, or 0.
int strike(const std::string& fault) {
  if (fault == "EIO") return EIO;
  if (fault == "ENOSPC") {
    is_full = true;
    return ENOSPC;
  }
  if (fault == "SIGKILL") kill(getpid(), SIGKILL);
  if (fault == "SIGTERM") std::raise(SIGTERM);
  if (fault.starts_with("SIGINT")) std::raise(SIGINT);
  if (fault == "SIGINT twice") std::raise(SIGINT);
  if (fault.starts_with("remove ")) fs::remove_all(fault.substr(fault.find(' ') + 1));
  if (fault.starts_with("truncate ")) fs::resize_file(fault.substr(fault.find(' ') + 1), 0);
  while (fault == "hang" || fault == "SIGKILL") pause();
  return 0;
}

enum class Call { write, sync, rename, read };

struct Traffic {
  const char* name;
  std::atomic<long> in_flight = 0;
  std::atomic<long> most = 0;
  std::atomic<long> patience = 400;
};

Traffic reads{"reads"};
Traffic writes{"writes"};
std::atomic<unsigned long> requests = 0;
std::atomic<unsigned long> last_served = 0;
std::atomic<long> overtaken = 0;

bool is_slow() { return std::getenv("FAULT_SLOW") != nullptr; }

void wait_for_storage(Traffic& traffic) {
  if (!is_slow()) return;
  const unsigned long number = ++requests;
  const long now = ++traffic.in_flight;
  for (long most = traffic.most; now > most && !traffic.most.compare_exchange_weak(most, now);) {
  }
  // So that a busy machine has the time to start others.
  while (traffic.most < 4 && --traffic.patience % 20 > 0) usleep(1000);
  usleep(number * 7919 % 2000);
  --traffic.in_flight;
  if (last_served.exchange(number) > number) ++overtaken;
}

[[gnu::destructor]] void tell_traffic() {
  if (!is_slow()) return;
  for (const Traffic* traffic : {&reads, &writes})
    tell(std::string("most ") + traffic->name + " in flight: " + std::to_string(traffic->most) + "\n");
  tell("overtaken: " + std::to_string(overtaken) + "\n");
}

/// Sets `errno` where it does.
bool fails(Call call, const std::string& path) {
  if (path.empty() || (call == Call::read) != (std::getenv("FAULT_READS") != nullptr)) return false;
  int error = is_full && call == Call::write ? ENOSPC : 0;
  if (!path.ends_with(".log") && !path.ends_with("/lock")) {
    ++all_calls;
    if (path.find(setting("FAULT_PATH")) != std::string::npos &&
        std::to_string(++counted_calls) == setting("FAULT_CALL")) {
      tell("fault at " + path + "\n");
      error = strike(setting("FAULT"));
    }
  }
  errno = error;
  return error != 0;
}

template <class... Arguments>
long change(long number, int file, Arguments... arguments) {
  const std::string path = path_of(file);
  if (!path.empty()) wait_for_storage(writes);
  if (fails(Call::write, path)) return -1;
  if (!path.empty()) {
    const std::lock_guard lock(mutex);
    unsynced_files().insert(inode_of(link_to(file)));
  }
  return syscall(number, file, arguments...);
}

int sync_one(int file) {
  if (fails(Call::sync, path_of(file))) return -1;
  const std::lock_guard lock(mutex);
  unsynced_files().erase(inode_of(link_to(file)));
  return 0;
}

void require_synced(const fs::path& path) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) require_synced(entry.path());
  const std::lock_guard lock(mutex);
  if (!fs::is_regular_file(path, ignored) || !unsynced_files().contains(inode_of(path))) return;
  tell(path.string() + " is renamed before it is synced\n");
  _exit(unsynced_status);
}

}  // namespace

extern "C" {

ssize_t write(int file, const void* bytes, size_t size) { return change(SYS_write, file, bytes, size); }

ssize_t writev(int file, const iovec* pieces, int count) { return change(SYS_writev, file, pieces, count); }

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return change(SYS_pwrite64, file, bytes, size, offset);
}

ssize_t preadv(int file, const iovec* pieces, int count, off_t offset) {
  wait_for_storage(reads);
  return fails(Call::read, path_of(file)) ? -1 : syscall(SYS_preadv, file, pieces, count, offset, 0);
}

ssize_t preadv2(int file, const iovec* pieces, int count, off_t offset, int flags) {
  if (!is_slow()) return syscall(SYS_preadv2, file, pieces, count, offset, 0, flags);
  errno = EAGAIN;
  return -1;
}

int statfs(const char* path, struct statfs* facts) noexcept {
  constexpr long lustre = 0x0BD00BD0;
  const auto result = static_cast<int>(syscall(SYS_statfs, path, facts));
  if (result == 0 && is_slow()) facts->f_type = lustre;
  return result;
}

int fallocate(int file, int mode, off_t offset, off_t size) {
  return static_cast<int>(change(SYS_fallocate, file, mode, offset, size));
}

int ftruncate(int file, off_t size) noexcept { return static_cast<int>(change(SYS_ftruncate, file, size)); }

int fsync(int file) { return sync_one(file); }

int fdatasync(int file) { return sync_one(file); }

int syncfs(int file) noexcept {
  if (fails(Call::sync, path_of(file))) return -1;
  const std::lock_guard lock(mutex);
  unsynced_files().clear();
  return 0;
}

int sync_file_range(int file, off64_t /*offset*/, off64_t /*size*/, unsigned /*stages*/) {
  return fails(Call::sync, path_of(file)) ? -1 : 0;
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) noexcept {
  require_synced(from);
  if (fails(Call::rename, to)) return -1;
  return static_cast<int>(syscall(SYS_renameat2, from_folder, from, to_folder, to, flags));
}

int rename(const char* from, const char* to) noexcept { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

int flock(int file, int operation) noexcept {
  if (std::getenv("FAULT_NO_LOCKS") == nullptr) return static_cast<int>(syscall(SYS_flock, file, operation));
  errno = ENOSYS;
  return -1;
}

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  constexpr long second = 1'000'000'000;
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (result != 0 || clock != CLOCK_MONOTONIC || std::getenv("FAULT_CLOCK") == nullptr) return result;
  const long nanoseconds = time->tv_nsec + 3600 * second + all_calls * (second / 10);
  *time = {time->tv_sec + nanoseconds / second, nanoseconds % second};
  return 0;
}

}  // extern "C"
