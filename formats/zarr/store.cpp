#include "formats/zarr/store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/storage/input_file.hpp"
#include "formats/storage/inputs.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::inline formats::zarr {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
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

bool is_node(const fs::path& folder, int version) {
  if (version == 3) return is_file(folder / "zarr.json");
  return is_file(folder / ".zgroup") || is_file(folder / ".zarray");
}

std::optional<Node> read_node(const fs::path& folder, int version) {
  if (!is_node(folder, version)) return std::nullopt;
  if (version == 3) return parsed(folder / "zarr.json", parse_node);
  Node node{.attributes = Value::Map{}};
  if (is_file(folder / ".zarray")) {
    node.array = parsed(folder / ".zarray", parse_v2_array);
  } else {
    parsed(folder / ".zgroup", parse_v2_group);
  }
  if (is_file(folder / ".zattrs")) node.attributes = parsed(folder / ".zattrs", parse_map);
  return node;
}

std::vector<std::string> children_of(const fs::path& folder, int version) {
  std::vector<std::string> names;
  if (!is_node(folder, version) || is_file(folder / ".zarray")) return names;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    if (is_node(entry.path(), version)) names.push_back(entry.path().filename().string());
  }
  if (failure) throw Error(fmt::format("cannot list {}: {}", folder.string(), failure.message()));
  std::ranges::sort(names);
  return names;
}

}  // namespace sinoflow::inline formats::zarr
