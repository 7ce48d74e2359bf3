#include "formats/storage/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/host/disk.hpp"

namespace sinoflow::inline formats {
namespace {

thread_local InputRecording* current_recording = nullptr;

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

void InputFiles::add(const std::filesystem::path& file) {
  if (std::string key = key_of(file); !key.empty()) keys_.insert(std::move(key));
}

void InputFiles::for_each(FunctionRef<void(const std::filesystem::path&)> visit) const {
  for (const std::string& key : keys_) visit(path_of(key));
}

std::optional<std::filesystem::path> InputFiles::at(const std::filesystem::path& place) const {
  const std::string key = key_of(place);
  const auto next = keys_.lower_bound(key);
  if (key.empty() || next == keys_.end() || !next->starts_with(key)) return std::nullopt;
  return path_of(*next);
}

std::vector<std::string> InputFiles::addresses() const {
  std::vector<std::string> all;
  all.reserve(remote.size());
  for (const auto& [address, stamp] : remote) all.push_back(address);
  return all;
}

InputRecording::InputRecording()
    : outer_(current_recording), files_(outer_ != nullptr ? outer_->files_ : std::make_shared<InputFiles>()) {
  current_recording = this;
}

InputRecording::~InputRecording() { current_recording = outer_; }

std::shared_ptr<const InputFiles> recorded_inputs() {
  return current_recording != nullptr ? current_recording->files() : nullptr;
}

void note_input(const std::filesystem::path& file) {
  if (current_recording != nullptr) current_recording->files()->add(file);
}

void note_remote_input(const std::string& address, InputFiles::RemoteStamp stamp) {
  if (current_recording != nullptr) current_recording->files()->remote[address] = std::move(stamp);
}

bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder) {
  if (is_address(place) || is_address(folder))
    return (place / "").native().starts_with((folder / "").native());
  const std::filesystem::path outer = std::filesystem::canonical(folder);
  const std::filesystem::path inner = std::filesystem::canonical(place);
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

InputStamps::InputStamps(std::shared_ptr<const InputFiles> files) : files_(std::move(files)) {
  stamps_.reserve(files_->keys_.size());
  for (const std::string& key : files_->keys_) stamps_.emplace_back(&key, stamp_of(path_of(key)));
  for (const auto& [address, stamp] : files_->remote) stamps_.emplace_back(&address, stamp());
}

void InputStamps::require_unchanged() const {
  for (const auto& [key, stamp] : stamps_) {
    const bool is_remote = is_address(*key);
    if ((is_remote ? files_->remote.at(*key)() : stamp_of(path_of(*key))) == stamp) continue;
    throw Error(fmt::format("{} has changed while it was read", is_remote ? *key : path_of(*key).string()),
                "Start again once nothing writes to it.");
  }
}

}  // namespace sinoflow::inline formats
