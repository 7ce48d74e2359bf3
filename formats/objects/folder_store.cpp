#include "formats/objects/folder_store.hpp"

#include <fmt/format.h>

#include "formats/storage/input_file.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats {

FolderStore::FolderStore(std::filesystem::path root)
    : root_(std::move(root)), folder_(std::filesystem::absolute(root_ / ".").parent_path()) {}

std::optional<ObjectPart> FolderStore::get(const std::string& key, Bytes offset,
                                           std::span<std::byte> room) const {
  const std::filesystem::path file = folder_ / key;
  std::error_code failure;
  const Bytes total = std::filesystem::file_size(file, failure);
  // A broken link must not pass for the fill value.
  if (std::error_code ignored;
      failure == std::errc::no_such_file_or_directory && !std::filesystem::is_symlink(file, ignored))
    return std::nullopt;
  if (failure) throw Error(fmt::format("it cannot be read: {}", failure.message()));
  offset = offset == tail ? total - std::min(total, room.size()) : std::min(offset, total);
  room = room.first(std::min(room.size(), total - offset));
  if (!room.empty()) InputFile(file).read(offset, room);
  return ObjectPart{room.size(), total};
}

void FolderStore::put(const std::string& key, std::span<const std::byte> contents) {
  if (writer_ == nullptr) throw std::logic_error("a folder that was opened for reading is written to");
  writer_->write(key, contents);
}

void FolderStore::list(const std::string& folder, Depth depth, PageVisitor visit) const {
  std::error_code failure;
  for (std::filesystem::recursive_directory_iterator entry(folder_ / folder, failure); entry != end(entry);
       entry.increment(failure)) {
    if (depth == Depth::children) entry.disable_recursion_pending();
    std::error_code ignored;
    const bool is_folder = entry->is_directory(ignored);
    if (is_folder && depth == Depth::all) continue;
    const ListedObject object{entry->path().lexically_relative(folder_), is_folder,
                              is_folder ? 0 : entry->file_size(ignored)};
    if (!visit({&object, 1})) return;
  }
  if (failure) throw Error(fmt::format("cannot list {}: {}", name_of(folder), failure.message()));
}

void FolderStore::remove(const std::string& key) { std::filesystem::remove(folder_ / key); }

}  // namespace sinoflow::inline formats
