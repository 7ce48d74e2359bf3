// What the exporters that write a folder have in common.
#pragma once

#include <vector>

#include "formats/storage/folder_writer.hpp"
#include "runtime/method/exporter.hpp"

namespace sinoflow {

class FolderExporter : public Exporter {
 public:
  void lay_out(const Draft& draft) const override {
    std::error_code error;
    std::filesystem::create_directory(draft.path, error);
    check_written(error, draft.final_path);
  }

  /// What others have put into the earlier result at `root`, relative to that. Throws Error where that cannot
  /// be told.
  virtual std::vector<std::filesystem::path> foreign_files(const std::filesystem::path& root) const = 0;
};

class FolderSink : public Sink {
 public:
  explicit FolderSink(const Draft& draft)
      : folder_(draft.path, draft.final_path, StreamedFile::Existing::replace) {
    folder_.keep_checksums();
  }

  FolderWriter& folder() { return folder_; }
  void finish() final { folder_.close(); }

 private:
  FolderWriter folder_;
};

}  // namespace sinoflow
