#pragma once

#include <string>

#include "engine/job/request.hpp"

namespace sinoflow::engine {

/// What the argument PIPELINE stands for.
struct PipelineText {
  enum class Origin : std::uint8_t { file, built_in, argument };

  Origin origin = Origin::file;
  /// For messages. Its last part is the name of the run folder's copy.
  std::filesystem::path name;
  std::string text;
};

/// A file goes before a built-in pipeline of its name. Throws Error.
PipelineText pipeline_text(const Request& request);

}  // namespace sinoflow::engine
