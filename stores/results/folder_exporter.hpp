// What the exporters that write a folder have in common.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "formats/storage/folder_writer.hpp"
#include "runtime/method/exporter.hpp"

namespace sinoflow::stores {

/// What a file takes on the disk beyond its blocks, for its inode and its name.
inline constexpr Bytes file_overhead = 512;
/// A file name may have 255 bytes, and an exporter adds to the name that the user gives.
inline constexpr std::size_t longest_export_name = 200;

inline bool fits_in_file_name(const std::string& name) {
  return name.size() <= longest_export_name &&
         std::ranges::none_of(name, [](unsigned char letter) { return letter < ' '; });
}

/// Takes an integer too: a scan's number is a common name.
inline bool assign_export_name(std::string& name, const Value& value) {
  if (value.kind() != Value::Kind::text && value.kind() != Value::Kind::integer) return false;
  name = value.kind() == Value::Kind::text ? value.text() : value.to_yaml();
  return true;
}

/// Of the parameter `name`.
inline void check_plain_name(const std::string& name) {
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos) {
    throw ParameterError("name", fmt::format("is '{}', which is no plain name within the run folder", name),
                         "Use no '/', and no '.' at the start. OUT_DIR says where results go.");
  }
  if (!fits_in_file_name(name)) {
    throw ParameterError("name", "cannot be a file's or a folder's name",
                         fmt::format("Use up to {} characters, on one line.", longest_export_name));
  }
}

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

}  // namespace sinoflow::stores
