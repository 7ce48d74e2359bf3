#include "formats/zarr/store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/storage/input_file.hpp"
#include "formats/storage/inputs.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::zarr {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_node(const fs::path& folder, int version) {
  if (version == 3) return is_file(folder / "zarr.json");
  return is_file(folder / ".zgroup") || is_file(folder / ".zarray");
}

/// With one leading slash, and no other that is not needed. The root is "".
std::string normal(const std::string& path) {
  std::string result;
  for (const fs::path& part : fs::path(path).relative_path()) {
    if (part == "..") throw Error(fmt::format("the path '{}' has '..', which Zarr does not allow", path));
    if (!part.empty() && part != ".") result += "/" + part.string();
  }
  return result;
}

fs::path folder_of(const fs::path& root, const std::string& path) {
  const std::string inner = normal(path);
  return inner.empty() ? root : root / inner.substr(1);
}

template <class Result>
Result parsed(const fs::path& path, Result (*parse)(std::string_view)) {
  const InputFile file(path);
  note_input(path);
  const Bytes size = fs::file_size(path);
  if (size > largest_document)
    throw Error(fmt::format("cannot read {}: it is over {} MiB", path.string(), largest_document / 1_MiB));
  std::string text(size, '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  try {
    return parse(text);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace

bool is_store(const fs::path& path) { return is_node(path, 3) || is_node(path, 2); }

Store::Store(const fs::path& path) : path_(path), version_(is_node(path, 3) ? 3 : 2) {
  if (!node("")) {
    throw Error(
        fmt::format("{} is not a Zarr store: it has no 'zarr.json', '.zgroup' or '.zarray'", path.string()));
  }
}

std::optional<Node> Store::node(const std::string& path) const {
  const fs::path folder = folder_of(path_, path);
  if (!is_node(folder, version_)) return std::nullopt;
  if (version_ == 3) return parsed(folder / "zarr.json", parse_node);
  Node node{.attributes = Value::Map{}};
  if (is_file(folder / ".zarray")) {
    node.array = parsed(folder / ".zarray", parse_v2_array);
  } else {
    parsed(folder / ".zgroup", parse_v2_group);
  }
  if (is_file(folder / ".zattrs")) node.attributes = parsed(folder / ".zattrs", parse_v2_attributes);
  return node;
}

bool Store::mentions(const std::string& path) const { return is_node(folder_of(path_, path), version_); }

std::optional<Array> Store::find(const std::string& path) const {
  std::optional<Node> found = node(path);
  if (!found || !found->array) return std::nullopt;
  const std::string inner = normal(path);
  return Array(fs::absolute(folder_of(path_, path)),
               inner.empty() ? path_.string() : fmt::format("'{}' in {}", inner, path_.string()),
               std::move(*found->array), std::move(found->attributes));
}

Array Store::open(const std::string& path) const {
  if (std::optional<Array> array = find(path)) return std::move(*array);
  std::string parent = normal(path);
  const std::string subject = fmt::format("cannot open '{}' in {}", parent, path_.string());
  if (mentions(parent)) throw Error(subject + ": it is a group, not an array");
  std::string name;
  while (!parent.empty() && !mentions(parent)) {
    name = parent.substr(parent.rfind('/') + 1);
    parent.erase(parent.rfind('/'));
  }
  const std::vector<std::string> names = children(parent);
  throw Error(fmt::format("{}: there is no '{}' in '{}/'", subject, name, parent),
              names.empty() || names.size() > 50 ? "" : suggestion(name, names));
}

std::vector<std::string> Store::children(const std::string& path) const {
  const fs::path folder = folder_of(path_, path);
  std::vector<std::string> names;
  if (!is_node(folder, version_) || is_file(folder / ".zarray")) return names;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    if (is_node(entry.path(), version_)) names.push_back(entry.path().filename().string());
  }
  if (failure) throw Error(fmt::format("cannot list {}: {}", folder.string(), failure.message()));
  std::ranges::sort(names);
  return names;
}

Value Store::attributes(const std::string& path) const {
  std::optional<Node> found = node(path);
  return found ? std::move(found->attributes) : Value(Value::Map{});
}

}  // namespace sinoflow::zarr
