#include "formats/zarr/store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/objects/folder_store.hpp"
#include "formats/storage/inputs.hpp"
#include "formats/zarr/document.hpp"
#include "formats/zarr/object_draft.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/core/io_pool.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

/// Of the root's document and of the first page of a listing, which for a store in shards is most of it.
std::uint64_t remote_stamp(const RemoteStore& store, const std::string& root_key) {
  std::uint64_t stamp = stable_hash(store.get_text(root_key, largest_document).value_or(""));
  if (!store.is_bucket()) return stamp;
  try {
    store.list("", ObjectStore::Depth::all, [&](std::span<const ListedObject> page) {
      for (const ListedObject& object : page)
        stamp += stable_hash(fmt::format("{} {} {}", object.key, object.size, object.version));
      return false;
    });
  } catch (const RequestFailure& failure) {
    if (!failure.is_denial) throw;
  }
  return stamp;
}

std::string parent_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }

}  // namespace

bool is_store(const std::filesystem::path& folder) {
  return is_file(folder / "zarr.json") || is_file(folder / ".zgroup") || is_file(folder / ".zarray");
}

Store::Store(const std::filesystem::path& root) {
  if (is_address(root)) {
    objects_ = remote_ = std::make_shared<RemoteStore>(root);
    open_remote();
  } else {
    objects_ = std::make_shared<FolderStore>(root);
    version_ = has("zarr.json") ? 3 : 2;
  }
  const std::optional<Node> top = node("");
  if (!top && remote_ && has(ObjectDraft::manifest_key))
    throw Error(root.string() + " is unfinished: sinoflow is writing it, or was stopped",
                "Let it finish, or resume the run.");
  if (!top)
    throw Error(
        fmt::format("{} is not a Zarr store: it has no 'zarr.json', '.zgroup' or '.zarray'", root.string()),
        remote_
            ? "Check the address. Only Zarr is read from one, and 'sinoflow convert' makes it of any scan."
            : "");
  if (const Value& links = top->attributes.at_or_null(links_attribute); links.kind() == Value::Kind::map) {
    for (const Value::Entry& link : links.map()) {
      if (link.value.kind() == Value::Kind::text && link.value.text().find("..") == std::string::npos &&
          !link.value.text().starts_with('/'))
        links_[link.key] = link.value.text();
    }
  }
}

void Store::open_remote() {
  std::optional<RequestFailure> denial;
  std::string root_key = "zarr.json";
  try {
    version_ = has(root_key) ? 3 : 2;
  } catch (const RequestFailure& failure) {
    // Without leave to list, an absent object is denied too.
    if (!failure.is_denial) throw;
    denial = failure;
    version_ = 2;
  }
  try {
    if (version_ == 2) root_key = has(".zmetadata") ? ".zmetadata" : has(".zgroup") ? ".zgroup" : ".zarray";
  } catch (const RequestFailure& failure) {
    throw RequestFailure(denial.value_or(failure));
  }
  if (denial && !has(root_key)) throw RequestFailure(*denial);
  if (root_key == "zarr.json" || root_key == ".zmetadata")
    take_consolidated(documents_[root_key].value_or(""));
  note_remote_input(remote_->root(), [store = remote_, root_key] { return remote_stamp(*store, root_key); });
}

void Store::take_consolidated(const std::string& text) {
  Members members;
  try {
    members = members_of(text);
    if (version_ == 3) members = members_of(members["consolidated_metadata"]);
    is_consolidated_ = members.contains("metadata");
    members = members_of(members["metadata"]);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the metadata of {}: {}", remote_->root().string(), error.what()));
  }
  for (const auto& [key, document] : members)
    documents_.emplace(version_ == 3 ? key + "/zarr.json" : key, document);
}

std::vector<std::string> Store::names_in_node() const {
  if (version_ == 3) return {"zarr.json"};
  return {".zgroup", ".zarray", ".zattrs"};
}

const std::vector<std::string>& Store::remote_folders(const std::string& prefix) const {
  if (const auto known = folders_.find(prefix); known != folders_.end()) return known->second;
  std::vector<std::string> folders;
  std::vector<std::string> keys;
  remote_->list(prefix, ObjectStore::Depth::children, [&](std::span<const ListedObject> page) {
    for (const ListedObject& object : page) {
      if (!object.is_folder) continue;
      folders.push_back(object.key);
      for (const std::string& name : names_in_node()) keys.push_back(object.key + "/" + name);
    }
    return true;
  });
  std::vector<std::optional<std::string>> texts(keys.size());
  io::for_each(keys.size(),
               [&](std::size_t index) { texts[index] = remote_->get_text(keys[index], largest_document); });
  for (std::size_t index = 0; index < keys.size(); ++index) documents_[keys[index]] = std::move(texts[index]);
  return folders_[prefix] = std::move(folders);
}

bool Store::has(const std::string& key) const {
  if (!remote_) return is_file(objects_->root() / key);
  if (!documents_.contains(key) && !is_consolidated_) {
    // One listing settles all paths in a group, most of which a loader asks for in vain.
    if (const std::string path = parent_of(key); !path.empty() && remote_->is_bucket()) {
      if (is_group(parent_of(path))) remote_folders(prefix_of(parent_of(path)));
    } else {
      documents_[key] = remote_->get_text(key, largest_document);
    }
  }
  return documents_.contains(key) && documents_[key].has_value();
}

template <class Result>
Result Store::parsed(const std::string& key, Result (*parse)(std::string_view)) const {
  if (!remote_) note_input(objects_->root() / key);
  const std::string text =
      (remote_ ? documents_[key] : objects_->get_text(key, largest_document)).value_or("");
  try {
    return parse(text);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", objects_->name_of(key), error.what()));
  }
}

std::string Store::prefix_of(const std::string& path) const {
  const auto link = links_.find(path);
  return path.empty() ? "" : (link == links_.end() ? path : link->second) + "/";
}

std::string Store::identity(const std::string& path) const {
  const std::filesystem::path place = objects_->root() / prefix_of(path);
  return remote_ ? place : std::filesystem::weakly_canonical(place) / "";
}

bool Store::is_node(const std::string& path) const {
  const std::string prefix = prefix_of(path);
  return version_ == 3 ? has(prefix + "zarr.json") : has(prefix + ".zgroup") || has(prefix + ".zarray");
}

bool Store::is_group(const std::string& path) const {
  if (!is_node(path)) return false;
  const std::string prefix = prefix_of(path);
  return version_ == 3 ? !parsed(prefix + "zarr.json", parse_map).at_or_null("node_type").is_word("array")
                       : !has(prefix + ".zarray");
}

std::optional<Node> Store::node(const std::string& path) const {
  if (!is_node(path)) return std::nullopt;
  const std::string prefix = prefix_of(path);
  if (version_ == 3) return parsed(prefix + "zarr.json", parse_node);
  Node node{.attributes = Value::Map{}};
  if (has(prefix + ".zarray")) {
    node.array = parsed(prefix + ".zarray", parse_v2_array);
  } else {
    parsed(prefix + ".zgroup", parse_v2_group);
  }
  if (has(prefix + ".zattrs")) node.attributes = parsed(prefix + ".zattrs", parse_map);
  return node;
}

std::vector<std::string> Store::children(const std::string& path) const {
  if (!is_group(path)) return {};
  std::set<std::string> names;
  const auto add = [&](const std::string& child) {
    if (!child.empty() && parent_of(child) == path && is_node(child))
      names.insert(std::filesystem::path(child).filename());
  };
  for (const auto& [link, target] : links_) add(link);
  if (is_consolidated_) {
    for (const auto& [key, text] : documents_) add(parent_of(key));
  } else if (remote_) {
    std::ranges::for_each(remote_folders(prefix_of(path)), add);
  } else {
    objects_->list(prefix_of(path), ObjectStore::Depth::children, [&](std::span<const ListedObject> page) {
      for (const ListedObject& object : page) add(object.key);
      return true;
    });
  }
  return {names.begin(), names.end()};
}

}  // namespace sinoflow::inline formats::zarr
