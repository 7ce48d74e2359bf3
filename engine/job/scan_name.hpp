#pragma once

#include <filesystem>
#include <string>

namespace sinoflow::engine {

/// A scan's name without its ending, for what is named after it. In the name of a folder of TIFF files, such
/// as load_1.5, a point starts no ending.
inline std::string scan_stem(const std::filesystem::path& scan) {
  const std::filesystem::path whole = (std::filesystem::absolute(scan) / "").lexically_normal().parent_path();
  std::error_code ignored;
  return std::filesystem::is_directory(whole, ignored) && whole.extension() != ".zarr" ? whole.filename()
                                                                                       : whole.stem();
}

}  // namespace sinoflow::engine
