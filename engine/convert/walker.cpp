#include "engine/convert/walker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/file.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow {
namespace {

/// Links between groups can multiply the paths of a small file beyond any bound.
constexpr std::size_t most_paths = 100'000;
constexpr std::size_t deepest_path = 64;
/// Parsers and writers hold this many copies of what they handle, with lists that grow by doubling.
constexpr Bytes copies_on_the_way = 8;

}  // namespace

Bytes heap_bytes(const Value::Map& entries) {
  Bytes total = entries.size() * sizeof(Value::Entry);
  for (const Value::Entry& entry : entries) total += entry.key.size() + heap_bytes(entry.value);
  return total;
}

Bytes heap_bytes(const Value& value) {
  if (value.kind() == Value::Kind::map) return heap_bytes(value.map());
  if (value.kind() == Value::Kind::text) return value.text().size();
  if (value.kind() != Value::Kind::list) return 0;
  Bytes total = value.list().size() * sizeof(Value);
  for (const Value& item : value.list()) total += heap_bytes(item);
  return total;
}

Bytes heap_bytes(const std::vector<std::string>& texts) {
  Bytes total = texts.size() * sizeof(std::string);
  for (const std::string& text : texts) total += text.size();
  return total;
}

std::string loss_warning(const std::string& place, const std::string& cause) {
  return fmt::format("'{}' is left out: {}", place, cause);
}

void Walker::visit(const std::string& path) {
  Found found{};
  try {
    found = identify(path);
  } catch (const hdf5::Unreadable&) {
    throw;
  } catch (const Error& error) {
    if (path.empty()) throw;
    return leave_out(path, error.cause());
  }
  std::vector<std::string>& earlier = paths_[found.identity];
  if (!found.is_group && !earlier.empty())
    return tree_.nodes.push_back({.kind = TreeNode::Kind::alias, .path = path, .target = earlier.front()});
  for (const std::string& other : earlier) {
    if (path.starts_with(other + "/")) return leave_out(path, fmt::format("it links back to '{}/'", other));
  }
  TreeNode node{.path = path};
  const std::optional<Bytes> contents = found.is_group ? 0 : find_array(node);
  if (!contents) return;
  if (const Bytes cost = copies_on_the_way * (*contents + find_attributes(node)); cost > tree_.whole_bytes) {
    tree_.whole_bytes = cost;
    tree_.largest_whole = path;
  }
  tree_.nodes.push_back(std::move(node));
  earlier.push_back(path);
  if (found.is_group) queue_children(path);
}

void Walker::queue_children(const std::string& path) {
  for (const std::string& name : children(path)) waiting_.push_back(fmt::format("{}/{}", path, name));
  if (tree_.nodes.size() + waiting_.size() > most_paths ||
      std::cmp_greater(std::ranges::count(path, '/'), deepest_path)) {
    throw Error(fmt::format("{} has more than {} paths, or more than {} levels, which are the limits",
                            input_.string(), most_paths, deepest_path));
  }
}

}  // namespace sinoflow
