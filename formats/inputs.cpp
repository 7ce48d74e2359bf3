#include "formats/inputs.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <string>

namespace sinoflow {
namespace {

std::mutex mutex;
/// Canonical, each with a slash added, so that a folder's contents follow it.
std::set<std::string> inputs;

std::string key_of(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path canonical = std::filesystem::canonical(path, error);
  return error ? std::string() : (canonical / "").string();
}

}  // namespace

void note_input(const std::filesystem::path& file) {
  std::string key = key_of(file);
  const std::lock_guard lock(mutex);
  inputs.insert(std::move(key));
}

std::vector<std::filesystem::path> all_inputs() {
  const std::lock_guard lock(mutex);
  std::vector<std::filesystem::path> paths;
  for (const std::string& key : inputs) {
    if (!key.empty()) paths.emplace_back(key.substr(0, key.size() - 1));
  }
  return paths;
}

std::optional<std::filesystem::path> input_at(const std::filesystem::path& place) {
  const std::string key = key_of(place);
  const std::lock_guard lock(mutex);
  const auto next = inputs.lower_bound(key);
  if (key.empty() || next == inputs.end() || !next->starts_with(key)) return std::nullopt;
  return next->substr(0, next->size() - 1);
}

bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder) {
  const std::filesystem::path outer = std::filesystem::canonical(folder);
  const std::filesystem::path inner = std::filesystem::canonical(place);
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

}  // namespace sinoflow
