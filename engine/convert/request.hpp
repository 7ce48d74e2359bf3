#pragma once

#include "engine/job/request.hpp"
#include "formats/storage/inputs.hpp"
#include "loaders/frames/scan_format.hpp"

namespace sinoflow {

/// The options of `convert`, checked against each other and with the defaults filled in.
struct ConvertRequest {
  explicit ConvertRequest(const ConvertOptions& options);

  ScanFormat from;
  /// With a parent, and without a slash at the end.
  std::filesystem::path output;
  ScanFormat to;
  Compression compression;
  /// Empty where it is itself in memory, so that spilling would gain nothing.
  std::filesystem::path scratch_folder;

  /// All files or folders that may be written.
  std::vector<std::filesystem::path> outputs() const;
};

/// Refuses to replace what must not be replaced. Linked inputs count once they have been opened.
void require_free_outputs(const ConvertRequest& request, const ConvertOptions& options, InputFiles& inputs);

}  // namespace sinoflow
