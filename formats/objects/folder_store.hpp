#pragma once

#include "formats/objects/object_store.hpp"
#include "formats/storage/folder_writer.hpp"

namespace sinoflow::inline formats {

/// Objects as the files of a folder.
class FolderStore : public ObjectStore {
 public:
  /// For reading.
  explicit FolderStore(std::filesystem::path root);
  /// The writer outlives it.
  explicit FolderStore(FolderWriter& writer) : FolderStore(writer.folder()) { writer_ = &writer; }

  const std::filesystem::path& root() const override { return root_; }
  std::optional<ObjectPart> get(const std::string& key, Bytes offset,
                                std::span<std::byte> room) const override;
  void put(const std::string& key, std::span<const std::byte> contents) override;
  void list(const std::string& folder, Depth depth, PageVisitor visit) const override;
  void remove(const std::string& key) override;

 private:
  std::filesystem::path root_;
  /// The working folder may change.
  std::filesystem::path folder_;
  FolderWriter* writer_ = nullptr;
};

}  // namespace sinoflow::inline formats
