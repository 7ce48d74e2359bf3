#pragma once

#include <span>
#include <string>

#include "runtime/pipeline/written_step.hpp"
#include "runtime/pipeline/yaml.hpp"

namespace sinoflow::inline runtime {

/// What `--set STEP.PARAMETER=VALUE` says. Further points lead into a parameter that is a map.
struct Override {
  /// Throws Error where `text` has not that form. The value may have one of `tags`.
  explicit Override(const std::string& text, std::span<const YamlTag> tags = {});

  /// Stands for a file's name in messages.
  std::string origin;
  /// An id, or the name of a method.
  std::string step;
  std::vector<std::string> keys;
  YamlDocument value;
};

/// Throws Error where it names no step, or several. The method's own checks come later.
void apply_override(const Override& change, std::span<WrittenStep> steps);

}  // namespace sinoflow::inline runtime
