#pragma once

// The files that this process has opened to read a scan, through whatever links. No result may replace one.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/function_ref.hpp"

namespace sinoflow {

/// A folder stands for all that it holds.
void note_input(const std::filesystem::path& file);

void for_each_input(FunctionRef<void(const std::filesystem::path&)> visit);

/// An input that is `place`, or lies in that folder.
std::optional<std::filesystem::path> input_at(const std::filesystem::path& place);

/// Whether `place` is that folder or lies below it, through whatever links. Both exist.
bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder);

/// The sizes and times that the inputs have now.
class InputStamps {
 public:
  InputStamps();

  /// Refuses a result that may be a mix of what an input held before and what it holds now.
  void require_unchanged() const;

 private:
  std::vector<std::pair<const std::string*, std::uint64_t>> stamps_;
};

}  // namespace sinoflow
