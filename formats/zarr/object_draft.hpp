#pragma once

#include <map>
#include <set>

#include "formats/objects/remote_store.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline formats::zarr {

/// The paths of the groups and arrays that one writer makes.
struct NodePaths {
  std::set<std::string> groups;
  std::set<std::string> arrays;

  /// Whether the key is that of a document or a chunk of theirs.
  bool own(const std::string& key) const;
};

/// A Zarr store on its way into a bucket, which cannot rename. Chunks go straight to their keys, and the
/// documents are held back until `publish`, so that nothing opens before it is whole.
///
/// A manifest among the objects says which nodes sinoflow has written. Only their objects are ever deleted.
class ObjectDraft : public ObjectStore {
 public:
  static constexpr const char* manifest_key = ".sinoflow";

  /// It sends nothing. Refuses an address that cannot be written to.
  explicit ObjectDraft(const std::filesystem::path& address);

  struct Claim {
    /// An earlier store of this owner's is replaced; with `may_replace`, any of sinoflow's.
    std::string owner;
    bool may_replace = false;
    /// How the user sets that.
    std::string overwriting;
  };

  void require_free(const Claim& claim) const { require_free(claim, manifest()); }
  /// Refuses a store that is among the `inputs`, under whatever address.
  void require_unread(std::span<const std::string> inputs) const;

  /// Removes the earlier store, its root's document first. Returns the token of this writing.
  std::string begin(const NodePaths& nodes, const Claim& claim);
  /// Refuses to go on where another has begun since.
  void require_token(const std::string& token) const;
  /// Sends the documents, and last the root's, which repeats the others.
  void publish(const std::string& token);

  const std::filesystem::path& root() const override { return store_.root(); }
  std::optional<ObjectPart> get(const std::string& key, Bytes offset,
                                std::span<std::byte> room) const override {
    return store_.get(key, offset, room);
  }
  /// Documents come from one thread.
  void put(const std::string& key, std::span<const std::byte> contents) override;
  void list(const std::string& folder, Depth depth, PageVisitor visit) const override {
    store_.list(folder, depth, visit);
  }
  void remove(const std::string& key) override { store_.remove(key); }

 private:
  /// Null where there is none.
  Value manifest() const;
  void require_free(const Claim& claim, const Value& earlier) const;
  void remove_all(FunctionRef<bool(const std::string&)> is_chosen);
  std::pair<std::string, std::string> consolidated_root() const;

  RemoteStore store_;
  std::map<std::string, std::string> documents_;
  Bytes held_ = 0;
};

/// That no other writer has.
std::string unique_token();

}  // namespace sinoflow::inline formats::zarr
