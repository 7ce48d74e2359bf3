#include "stores/results/remote_result.hpp"

#include <fmt/format.h>

#include "formats/objects/folder_store.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::stores {
namespace {

constexpr const char* token_name = ".token";

/// It outlives the drafts, and lets a run replace what an earlier one in its folder has sent.
std::filesystem::path owner_file(const std::filesystem::path& final_path) {
  return final_path.parent_path() / fmt::format(".{}.owner", final_path.filename().string());
}

class StoreWithReceipts : public RemoteStore {
 public:
  StoreWithReceipts(const std::filesystem::path& address, FolderWriter& receipts)
      : RemoteStore(address), receipts_(receipts) {}

  void put(const std::string& key, std::span<const std::byte> contents) override {
    RemoteStore::put(key, contents);
    receipts_.put_text(key, std::to_string(contents.size()));
  }

 private:
  FolderStore receipts_;
};

}  // namespace

std::string RemoteResult::folder_name() const {
  return fmt::format("{:.100}.{:08x}.sent", address_.filename().string(),
                     static_cast<std::uint32_t>(stable_hash(address_.native())));
}

zarr::ObjectDraft::Claim RemoteResult::claim(const std::filesystem::path& final_path) const {
  return {read_small_file(owner_file(final_path)), may_replace_,
          "allow that with export's --overwrite, or with 'overwrite: true' in save_to_zarr"};
}

void RemoteResult::require_free(const std::filesystem::path& final_path,
                                std::span<const std::string> inputs) const {
  const zarr::ObjectDraft store(address_);
  store.require_unread(inputs);
  store.require_free(claim(final_path));
}

void RemoteResult::begin(const Draft& draft, const zarr::NodePaths& nodes) const {
  zarr::ObjectDraft store(address_);
  if (const std::string token = read_small_file(draft.path / token_name); !token.empty())
    return store.require_token(token);
  const std::filesystem::path owner = owner_file(draft.final_path);
  if (read_small_file(owner).empty()) write_whole_file(owner, zarr::unique_token());
  write_whole_file(draft.path / token_name, store.begin(nodes, claim(draft.final_path)));
}

std::unique_ptr<ObjectStore> RemoteResult::open(FolderWriter& receipts) const {
  return std::make_unique<StoreWithReceipts>(address_, receipts);
}

void RemoteResult::publish(const Draft& draft, FunctionRef<void(ObjectStore&)> describe) const {
  zarr::ObjectDraft store(address_);
  const std::string token = read_small_file(draft.path / token_name);
  store.require_token(token);
  FolderStore receipts(draft.path);
  std::set<std::string> unseen;
  receipts.list("", ObjectStore::Depth::all, [&](std::span<const ListedObject> page) {
    for (const ListedObject& receipt : page) unseen.insert(receipt.key);
    return true;
  });
  unseen.erase(token_name);
  store.list("", ObjectStore::Depth::all, [&](std::span<const ListedObject> page) {
    for (const ListedObject& object : page) {
      if (unseen.contains(object.key) &&
          read_small_file(draft.path / object.key) == std::to_string(object.size))
        unseen.erase(object.key);
    }
    return true;
  });
  for (const std::string& key : unseen) receipts.remove(key);
  if (!unseen.empty()) {
    throw Error(fmt::format("{} has lost {} since they were sent, such as {}", address_.string(),
                            counted(unseen.size(), "object"), *unseen.begin()),
                "Run again with --resume, which sends them again.");
  }
  describe(store);
  store.publish(token);
}

}  // namespace sinoflow::stores
