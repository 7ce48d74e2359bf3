#include "formats/storage/ownership.hpp"

#include <fstream>

#include "formats/storage/streamed_file.hpp"

namespace sinoflow::inline formats {

namespace fs = std::filesystem;

std::string start_of_file(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return {};
  std::string start(64_KiB, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return start;
}

bool is_foreign_file(const fs::path& path, std::string_view mark) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored) &&
         start_of_file(path).find(mark) == std::string::npos;
}

void for_each_entry(const fs::path& folder, FunctionRef<void(const fs::directory_entry&)> visit) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(folder, error))) return;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) visit(*entry);
  check_written(error, folder);
}

}  // namespace sinoflow::inline formats
