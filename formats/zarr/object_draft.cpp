#include "formats/zarr/object_draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "formats/storage/inputs.hpp"
#include "formats/zarr/metadata.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/core/json.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

constexpr int manifest_version = 1;
/// They are in memory a few times over, within the allowance for the network.
constexpr Bytes most_held_back = 2_MiB;

bool is_document(const std::filesystem::path& key) {
  return std::ranges::count(document_names, key.filename().native()) > 0;
}

NodePaths nodes_in(const Value& manifest) {
  NodePaths nodes;
  for (const auto& [key, paths] : {std::pair("groups", &nodes.groups), {"arrays", &nodes.arrays}}) {
    if (manifest.at_or_null(key).kind() != Value::Kind::list) continue;
    for (const Value& path : manifest.at(key).list()) {
      if (path.kind() == Value::Kind::text) paths->insert(path.text());
    }
  }
  return nodes;
}

std::string manifest_text(const NodePaths& nodes, const Value& owner, const std::string& token) {
  return to_json(Value::Map{{"format_version", manifest_version},
                            {"owner", owner},
                            {"token", token},
                            {"groups", Value::List(nodes.groups.begin(), nodes.groups.end())},
                            {"arrays", Value::List(nodes.arrays.begin(), nodes.arrays.end())}});
}

}  // namespace

bool NodePaths::own(const std::string& key) const {
  std::filesystem::path above = std::filesystem::path(key).parent_path();
  if (is_document(key)) return groups.contains(above) || arrays.contains(above);
  while (!arrays.contains(above) && above.has_relative_path()) above = above.parent_path();
  const std::string_view rest = std::string_view(key).substr(above.empty() ? 0 : above.native().size() + 1);
  return arrays.contains(above) &&
         rest.find_first_not_of("0123456789/", rest == "c" || rest.starts_with("c/") ? 1 : 0) ==
             std::string_view::npos;
}

std::string unique_token() {
  std::random_device chance;
  return fmt::format("{:08x}{:08x}{:08x}", chance(), chance(), chance());
}

ObjectDraft::ObjectDraft(const std::filesystem::path& address) : store_(address) {
  if (!store_.is_bucket())
    throw Error(address.string() + " is on a web server, which is only read", "Write to s3:// or gs://.");
}

Value ObjectDraft::manifest() const {
  const Value found =
      from_json(store_.get_text(manifest_key, largest_document).value_or("")).value_or(Value());
  return found.at_or_null("format_version") == Value(manifest_version) ? found : Value();
}

void ObjectDraft::require_unread(std::span<const std::string> inputs) const {
  const auto is_this = [&](const std::string& input) {
    if (lies_in(input, root())) return true;
    // Its token is unique.
    const std::optional<std::string> own = store_.get_text(manifest_key, largest_document);
    try {
      return own && RemoteStore(input).get_text(manifest_key, largest_document) == own;
    } catch (const RequestFailure& failure) {
      if (!failure.is_denial) throw;
      return false;
    }
  };
  if (const auto input = std::ranges::find_if(inputs, is_this); input != inputs.end())
    throw Error(fmt::format("writing {} would replace {}, which is read for it", root().string(), *input),
                "Choose another address.");
}

void ObjectDraft::require_free(const Claim& claim, const Value& earlier) const {
  if (!earlier.is_null()) {
    if (claim.may_replace || (!claim.owner.empty() && earlier.at_or_null("owner").is_word(claim.owner)))
      return;
    throw Error(root().string() + " exists, whole or unfinished",
                "Choose another address, or " + claim.overwriting + ".");
  }
  store_.list("", Depth::all, [&](std::span<const ListedObject> page) {
    if (page.empty()) return true;
    throw Error(fmt::format("{} holds objects that sinoflow did not write, such as {}", root().string(),
                            page.front().key),
                "Choose another address, or delete them.");
  });
}

void ObjectDraft::remove_all(FunctionRef<bool(const std::string&)> is_chosen) {
  store_.list("", Depth::all, [&](std::span<const ListedObject> page) {
    io::for_each(page.size(), [&](std::size_t index) {
      if (is_chosen(page[index].key)) store_.remove(page[index].key);
    });
    return true;
  });
}

std::string ObjectDraft::begin(const NodePaths& nodes, const Claim& claim) {
  const Value earlier = manifest();
  require_free(claim, earlier);
  const NodePaths old = nodes_in(earlier);
  std::string token = unique_token();
  if (!earlier.is_null()) {
    store_.list("", Depth::all, [&](std::span<const ListedObject> page) {
      for (const ListedObject& object : page) {
        if (nodes.own(object.key) && !old.own(object.key))
          throw Error(name_of(object.key) + " would be replaced, but sinoflow did not write it",
                      "Choose another address, or move it away.");
      }
      return true;
    });
    store_.put_text(manifest_key, manifest_text(old, claim.owner, token));
    io::for_each(document_names.size(),
                 [&](std::size_t index) { store_.remove(std::string(document_names.at(index))); });
    remove_all([&](const std::string& key) { return is_document(key) && old.own(key); });
    remove_all([&](const std::string& key) { return old.own(key); });
    store_.put_text(manifest_key, manifest_text(nodes, claim.owner, token));
  } else {
    store_.put_if_absent(manifest_key, manifest_text(nodes, claim.owner, token));
  }
  require_token(token);
  return token;
}

void ObjectDraft::require_token(const std::string& token) const {
  if (!manifest().at_or_null("token").is_word(token))
    throw Error(root().string() + " has been taken by another writer, or deleted",
                "Choose another address, or start again without --resume.");
}

void ObjectDraft::put(const std::string& key, std::span<const std::byte> contents) {
  if (!is_document(key)) return store_.put(key, contents);
  held_ += contents.size();
  if (held_ > most_held_back)
    throw Error(fmt::format("the metadata of {} are over {} MiB, which is the limit in a bucket",
                            root().string(), most_held_back / 1_MiB),
                "Write it to a folder, and copy that.");
  documents_[key].assign(reinterpret_cast<const char*>(contents.data()), contents.size());
}

// As text, since a document's numbers must stay as they are written.
std::pair<std::string, std::string> ObjectDraft::consolidated_root() const {
  const auto root = documents_.find("zarr.json");
  std::vector<std::string> members;
  for (const auto& [key, text] : documents_) {
    if (key == "zarr.json") continue;
    members.push_back(to_json(root == documents_.end() ? key : key.substr(0, key.rfind('/'))) + ": " + text);
  }
  const std::string metadata = fmt::format("\"metadata\": {{{}}}", fmt::join(members, ", "));
  if (root == documents_.end())
    return {".zmetadata", fmt::format("{{\"zarr_consolidated_format\": 1, {}}}\n", metadata)};
  if (members.empty()) return *root;
  return {root->first,
          fmt::format(
              "{}, \"consolidated_metadata\": {{\"kind\": \"inline\", \"must_understand\": false, {}}}}}\n",
              root->second.substr(0, root->second.rfind('}')), metadata)};
}

void ObjectDraft::publish(const std::string& token) {
  require_token(token);
  const auto [root_key, root_text] = consolidated_root();
  std::vector<const std::pair<const std::string, std::string>*> inner;
  for (const auto& document : documents_) {
    if (document.first.find('/') != std::string::npos || document.first == ".zattrs")
      inner.push_back(&document);
  }
  io::for_each(inner.size(),
               [&](std::size_t index) { store_.put_text(inner[index]->first, inner[index]->second); });
  for (const char* key : {".zgroup", ".zarray"}) {
    if (documents_.contains(key)) store_.put_text(key, documents_[key]);
  }
  store_.put_text(root_key, root_text);
}

}  // namespace sinoflow::inline formats::zarr
