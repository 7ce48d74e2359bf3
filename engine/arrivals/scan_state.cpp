#include "engine/arrivals/scan_state.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "formats/images/image_formats.hpp"
#include "formats/storage/input_file.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/host/disk.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::engine {
namespace {

/// From version 3 of HDF5's superblock on, which SWMR needs, a writer sets flags there until it closes the
/// file.
bool is_marked_open(const std::filesystem::path& file) {
  std::array<char, 12> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  return std::string_view(start.data(), 4) == "\x89HDF" && start[8] >= 3 && start[11] != 0;
}

bool is_own_file(const std::filesystem::path& file) {
  struct stat status {};
  return ::stat(file.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

}  // namespace

std::uint64_t tree_stamp(const std::filesystem::path& path, const std::filesystem::path& left_out) {
  std::error_code failure;
  if (!std::filesystem::is_directory(path, failure)) return file_stamp(path).value_or(0);
  if (!left_out.empty() && std::filesystem::equivalent(path, left_out, failure)) return 0;
  std::uint64_t sum = 0;
  for (std::filesystem::directory_iterator entry(path, failure); entry != end(entry);
       entry.increment(failure)) {
    const std::string name = entry->path().filename();
    // A link to a folder may lead round in a circle.
    if (std::error_code ignored;
        name.starts_with('.') || (entry->is_symlink(ignored) && entry->is_directory(ignored)))
      continue;
    if (const std::uint64_t own = tree_stamp(entry->path(), left_out); own != 0)
      sum += stable_hash(name + std::to_string(own));
  }
  return sum;
}

Writer writer_of(const InputFiles& files) {
  Writer state = Writer::none;
  files.for_each([&](const std::filesystem::path& file) {
    if (std::error_code ignored;
        has_image_ending(file.native()) || !std::filesystem::is_regular_file(file, ignored))
      return;
    // In this order, since a writer that ends in between has cleared its mark.
    const bool has_writer = InputFile(file).has_writer();
    if (!has_writer && !is_marked_open(file)) return;
    const DiskSpace disk = disk_space(file);
    // Another user's files tell nothing of their writers.
    const bool would_show = (disk.is_local || disk.in_memory) && is_own_file(file);
    state = std::max(state, has_writer || !would_show ? Writer::at_work : Writer::dead);
  });
  return state;
}

}  // namespace sinoflow::engine
