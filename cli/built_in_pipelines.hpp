#pragma once

#include <span>
#include <string_view>

namespace sinoflow {

/// One of the files of pipelines/, which are compiled into the program.
struct BuiltInPipeline {
  std::string_view name;
  /// Its first line is a comment that says what it is for.
  std::string_view text;

  std::string_view purpose() const { return text.substr(2, text.find('\n') - 2); }
};

std::span<const BuiltInPipeline> built_in_pipelines();

}  // namespace sinoflow
