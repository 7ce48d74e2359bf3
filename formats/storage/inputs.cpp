#include "formats/storage/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <string>

#include "runtime/core/error.hpp"
#include "runtime/host/disk.hpp"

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

std::filesystem::path path_of(const std::string& key) { return key.substr(0, key.size() - 1); }

std::uint64_t stamp_of(const std::filesystem::path& input) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(input, ignored)) return file_stamp(input).value_or(0);
  std::uint64_t sum = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(input, ignored)) {
    if (entry.is_regular_file(ignored)) sum += file_stamp(entry.path()).value_or(0);
  }
  return sum;
}

}  // namespace

void note_input(const std::filesystem::path& file) {
  std::string key = key_of(file);
  const std::lock_guard lock(mutex);
  if (!key.empty()) inputs.insert(std::move(key));
}

void for_each_input(FunctionRef<void(const std::filesystem::path&)> visit) {
  const std::lock_guard lock(mutex);
  for (const std::string& key : inputs) visit(path_of(key));
}

std::optional<std::filesystem::path> input_at(const std::filesystem::path& place) {
  const std::string key = key_of(place);
  const std::lock_guard lock(mutex);
  const auto next = inputs.lower_bound(key);
  if (key.empty() || next == inputs.end() || !next->starts_with(key)) return std::nullopt;
  return path_of(*next);
}

bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder) {
  const std::filesystem::path outer = std::filesystem::canonical(folder);
  const std::filesystem::path inner = std::filesystem::canonical(place);
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

InputStamps::InputStamps() {
  const std::lock_guard lock(mutex);
  stamps_.reserve(inputs.size());
  for (const std::string& key : inputs) stamps_.emplace_back(&key, stamp_of(path_of(key)));
}

void InputStamps::require_unchanged() const {
  for (const auto& [key, stamp] : stamps_) {
    if (stamp_of(path_of(*key)) == stamp) continue;
    throw Error(fmt::format("{} has changed while it was read", path_of(*key).string()),
                "Start again once nothing writes to it.");
  }
}

}  // namespace sinoflow
