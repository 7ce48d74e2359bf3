#pragma once

#include "formats/storage/folder_writer.hpp"
#include "formats/zarr/object_draft.hpp"
#include "runtime/method/exporter.hpp"

namespace sinoflow::stores {

/// A Zarr result that goes to a bucket. Its draft in the run folder has a small receipt under the key of each
/// object that has been sent, so ranks, checkpoints and resuming work as for any folder of files.
class RemoteResult {
 public:
  RemoteResult(std::filesystem::path address, bool may_replace)
      : address_(std::move(address)), may_replace_(may_replace) {}

  /// Of its receipts, in the run folder.
  std::string folder_name() const;

  void require_free(const std::filesystem::path& final_path, std::span<const std::string> inputs) const;
  /// Unless an earlier attempt has.
  void begin(const Draft& draft, const zarr::NodePaths& nodes) const;
  /// Sends each object, and then writes its receipt.
  std::unique_ptr<ObjectStore> open(FolderWriter& receipts) const;
  /// Checks that the bucket has all that has a receipt, and sends what `describe` puts.
  void publish(const Draft& draft, FunctionRef<void(ObjectStore&)> describe) const;

 private:
  zarr::ObjectDraft::Claim claim(const std::filesystem::path& final_path) const;

  std::filesystem::path address_;
  bool may_replace_;
};

}  // namespace sinoflow::stores
