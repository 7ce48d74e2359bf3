#pragma once

#include <fmt/format.h>

#include "formats/folders/streamed_file.hpp"
#include "runtime/method/exporter.hpp"

namespace sinoflow {

inline std::string image_name(std::size_t slice, const std::string& extension) {
  return fmt::format("{:05}.{}", slice, extension);
}

inline void make_draft_folder(const Draft& draft) {
  std::error_code error;
  std::filesystem::create_directory(draft.path, error);
  check_written(error, draft.final_path);
}

/// An exporter of a folder with a file for each slice.
class NumberedImages : public Exporter {
 public:
  void lay_out(const Draft& draft) const final { make_draft_folder(draft); }

  void visit_files(const std::filesystem::path& root, Range slices, PathVisitor visit) const final {
    for (std::size_t slice = slices.begin; slice < slices.end; ++slice)
      visit(root / image_name(slice, extension()));
  }

 private:
  virtual std::string extension() const = 0;
};

}  // namespace sinoflow
