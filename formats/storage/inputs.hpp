#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/core/function_ref.hpp"

namespace sinoflow::inline formats {

/// The files that were opened to read one input, through whatever links. No result may replace one.
class InputFiles {
 public:
  /// A folder stands for all that it holds.
  void add(const std::filesystem::path& file);
  void for_each(FunctionRef<void(const std::filesystem::path&)> visit) const;
  /// One that is `place`, or lies in that folder.
  std::optional<std::filesystem::path> at(const std::filesystem::path& place) const;

  /// For an input on a server. It asks for a number that changes where the input does.
  using RemoteStamp = std::function<std::uint64_t()>;
  std::map<std::string, RemoteStamp> remote;
  std::vector<std::string> addresses() const;

 private:
  friend class InputStamps;

  /// Canonical, each with a slash added, so that a folder's contents follow it.
  std::set<std::string> keys_;
};

/// While it lives, it collects the files that this thread opens. They cannot be returned instead: HDF5
/// follows links by itself, and only its file driver sees them. A recording within another shares its files.
class InputRecording {
 public:
  InputRecording();
  InputRecording(const InputRecording&) = delete;
  InputRecording& operator=(const InputRecording&) = delete;
  ~InputRecording();

  const std::shared_ptr<InputFiles>& files() const { return files_; }

 private:
  InputRecording* outer_;
  std::shared_ptr<InputFiles> files_;
};

/// The files of this thread's recording, or null.
std::shared_ptr<const InputFiles> recorded_inputs();

/// Adds a file to this thread's recording, if there is one.
void note_input(const std::filesystem::path& file);
void note_remote_input(const std::string& address, InputFiles::RemoteStamp stamp);

/// Whether `place` is that folder or lies below it, through whatever links. Both exist.
bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder);

/// The sizes and times that some files have now.
class InputStamps {
 public:
  InputStamps() = default;
  explicit InputStamps(std::shared_ptr<const InputFiles> files);

  /// Refuses a result that may be a mix of what an input held before and what it holds now.
  void require_unchanged() const;

 private:
  std::shared_ptr<const InputFiles> files_;
  /// The keys are those of `files_`.
  std::vector<std::pair<const std::string*, std::uint64_t>> stamps_;
};

}  // namespace sinoflow::inline formats
