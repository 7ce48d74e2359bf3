#include "loaders/input_format.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <fstream>

#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

namespace fs = std::filesystem;

bool is_tiff(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::array<char, 4> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  for (const char* signature : {"II*\0", "MM\0*", "II+\0", "MM\0+"}) {
    if (std::memcmp(start.data(), signature, start.size()) == 0) return true;
  }
  return false;
}

/// The name of a format that we know but do not read, or null.
const char* other_format(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return is_tiff(path) ? "a TIFF file" : nullptr;
  for (const char* marker : {"zarr.json", ".zgroup", ".zarray"}) {
    if (fs::exists(path / marker, ignored)) return "a Zarr store";
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    if (is_tiff(entry.path())) return "a folder of TIFF files";
  }
  return nullptr;
}

}  // namespace

void require_hdf5(const fs::path& path, const std::string& role) {
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  const std::string subject = fmt::format("cannot read the {} from {}", role, path.string());
  if (failure) throw Error(fmt::format("{}: {}", subject, failure.message()));
  const std::string mend = "Use an HDF5 file, such as NXtomo or DXchange.";
  if (const char* format = other_format(path)) {
    throw Error(fmt::format("{}: it is {}, which is not supported yet", subject, format), mend);
  }
  if (!fs::is_regular_file(status)) {
    throw Error(fmt::format("{}: it is {}", subject, fs::is_directory(status) ? "a folder" : "not a file"),
                mend);
  }
}

}  // namespace sinoflow
