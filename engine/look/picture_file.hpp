#pragma once

#include <filesystem>
#include <string>

#include "formats/images/image.hpp"

namespace sinoflow::engine {

/// The PNG file that a first look writes. It replaces an earlier picture, and nothing else.
class PictureFile {
 public:
  /// Without a `chosen` path, it is SCAN-`kind`.png in the present folder. Throws Error where it cannot be
  /// written.
  PictureFile(const std::filesystem::path& chosen, const std::filesystem::path& scan,
              const std::string& kind);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path folder() const;

  /// In one step. The caller has leased what `png_cost` says.
  void write(const Image& grey) const;

 private:
  std::filesystem::path path_;
};

}  // namespace sinoflow::engine
