#pragma once

#include <filesystem>
#include <string>

#include "formats/images/contrast.hpp"
#include "formats/images/image.hpp"
#include "runtime/core/budget.hpp"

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

  /// Of floats, from one percentile to another. It leases `stretching_bytes`.
  Contrast write_stretched(const Image& values, MemoryBudget& budget) const;
  static Bytes stretching_bytes(std::size_t height, std::size_t width);

 private:
  std::filesystem::path path_;
};

}  // namespace sinoflow::engine
