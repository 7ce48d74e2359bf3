#pragma once

#include <fmt/format.h>

#include "stores/results/folder_exporter.hpp"

namespace sinoflow::stores {

inline std::string image_name(std::size_t slice, const std::string& extension) {
  return fmt::format("{:05}.{}", slice, extension);
}

/// An exporter of a folder with a file for each slice.
class NumberedImages : public FolderExporter {
 public:
  /// Ours are the series from 00000 on, and whatever has the name of a new image.
  std::vector<std::filesystem::path> foreign_files(const std::filesystem::path& root) const final;

  void visit_files(const std::filesystem::path& root, Range slices, PathVisitor visit) const final {
    for (std::size_t slice = slices.begin; slice < slices.end; ++slice)
      visit(root / image_name(slice, extension()));
  }

 private:
  virtual std::string extension() const = 0;
  virtual std::size_t count() const = 0;
};

}  // namespace sinoflow::stores
