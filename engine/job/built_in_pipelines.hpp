#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sinoflow::engine {

/// One of the files of pipelines/, which are compiled into the program.
struct BuiltInPipeline {
  std::string_view name;
  /// Its first line is a comment that says what it is for.
  std::string_view text;

  std::string_view purpose() const { return text.substr(2, text.find('\n') - 2); }
};

std::span<const BuiltInPipeline> built_in_pipelines();

/// Null where there is none.
inline const BuiltInPipeline* find_built_in_pipeline(std::string_view name) {
  for (const BuiltInPipeline& pipeline : built_in_pipelines()) {
    if (pipeline.name == name) return &pipeline;
  }
  return nullptr;
}

inline std::vector<std::string> built_in_pipeline_names() {
  std::vector<std::string> names;
  for (const BuiltInPipeline& pipeline : built_in_pipelines()) names.emplace_back(pipeline.name);
  return names;
}

}  // namespace sinoflow::engine
