// A library for LD_PRELOAD that makes one folder behave like a parallel file system. It is a model, and only
// delays calls. benchmarks/slow_storage.py sets it up:
//
//   MODEL_FOLDER  The folder, without links in its path.
//   MODEL_RATES   The seconds of a round trip, and the bytes a second of one request and of all together.
//   MODEL_STATE   A file of one page, through which all processes share the total rate.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>

namespace {

namespace fs = std::filesystem;

struct Model {
  Model() {
    const char* const rates = std::getenv("MODEL_RATES");
    const char* const state = std::getenv("MODEL_STATE");
    const char* const root = std::getenv("MODEL_FOLDER");
    if (rates == nullptr || state == nullptr || root == nullptr) return;
    std::istringstream(rates) >> round_trip >> stream_rate >> total_rate;
    const int file = openat(AT_FDCWD, state, O_RDWR | O_CLOEXEC);
    void* const page = mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (page == MAP_FAILED) std::abort();
    busy_until = static_cast<std::atomic<double>*>(page);
    folder = std::string(root) + "/";
  }

  bool holds(const fs::path& path) const {
    return !folder.empty() && (path.native() + "/").starts_with(folder);
  }
  bool holds(int file) const {
    std::error_code ignored;
    return file >= 0 && holds(fs::read_symlink("/proc/self/fd/" + std::to_string(file), ignored));
  }

  std::string folder;
  double round_trip = 0;
  double stream_rate = 1;
  double total_rate = 1;
  std::atomic<double>* busy_until = nullptr;
};

/// Never destroyed, since a program may write to its very end.
const Model& model() {
  static const auto* const made = new Model;
  return *made;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void sleep_until(double moment) {
  std::this_thread::sleep_for(std::chrono::duration<double>(moment - now()));
}

template <class Function>
Function* next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// A write to the client's cache needs no round trip.
template <class Call>
ssize_t transfer(int file, bool is_write, Call call) {
  const double start = now();
  const ssize_t size = call();
  if (size <= 0 || !model().holds(file)) return size;
  const auto bytes = static_cast<double>(size);
  const bool is_cached = is_write && (fcntl(file, F_GETFL) & O_DIRECT) == 0;
  double before = *model().busy_until;
  const auto served = [&] { return std::max(before, start) + bytes / model().total_rate; };
  while (!model().busy_until->compare_exchange_weak(before, served())) {
  }
  sleep_until(std::max(served(), start + (is_cached ? 0 : model().round_trip) + bytes / model().stream_rate));
  return size;
}

int after_round_trip(int file, int result) {
  if (result >= 0 && model().holds(file)) sleep_until(now() + model().round_trip);
  return result;
}

}  // namespace

extern "C" {

ssize_t pread(int file, void* to, size_t size, off_t offset) {
  static auto* const real = next(pread, "pread");
  return transfer(file, false, [&] { return real(file, to, size, offset); });
}

ssize_t preadv(int file, const iovec* pieces, int count, off_t offset) {
  static auto* const real = next(preadv, "preadv");
  return transfer(file, false, [&] { return real(file, pieces, count, offset); });
}

ssize_t preadv2(int file, const iovec* pieces, int count, off_t offset, int flags) {
  static auto* const real = next(preadv2, "preadv2");
  if ((flags & RWF_NOWAIT) == 0 || !model().holds(file))
    return transfer(file, false, [&] { return real(file, pieces, count, offset, flags); });
  errno = EAGAIN;
  return -1;
}

ssize_t write(int file, const void* from, size_t size) {
  static auto* const real = next(write, "write");
  return transfer(file, true, [&] { return real(file, from, size); });
}

ssize_t pwrite(int file, const void* from, size_t size, off_t offset) {
  static auto* const real = next(pwrite, "pwrite");
  return transfer(file, true, [&] { return real(file, from, size, offset); });
}

int open(const char* path, int flags, ...) {  // NOLINT(cert-dcl50-cpp): the C library's signature.
  std::va_list rest;
  va_start(rest, flags);
  const int file = openat(AT_FDCWD, path, flags, (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0);
  va_end(rest);
  return after_round_trip(file, file);
}

int fsync(int file) {
  static auto* const real = next(fsync, "fsync");
  return after_round_trip(file, real(file));
}

int fdatasync(int file) {
  static auto* const real = next(fdatasync, "fdatasync");
  return after_round_trip(file, real(file));
}

int statfs(const char* path, struct statfs* facts) noexcept {
  static auto* const real =
      reinterpret_cast<int (*)(const char*, struct statfs*)>(dlsym(RTLD_NEXT, "statfs"));
  constexpr long lustre = 0x0BD00BD0;
  const int result = real(path, facts);
  if (std::error_code ignored; result == 0 && model().holds(fs::canonical(path, ignored)))
    facts->f_type = lustre;
  return result;
}

}  // extern "C"
