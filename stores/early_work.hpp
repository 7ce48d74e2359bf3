#pragma once

#include <functional>
#include <memory>

#include "runtime/core/scan.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::stores {

/// What has been computed of a run before it starts.
struct EarlyWork {
  /// Null for a step whose input is not known.
  std::function<std::unique_ptr<Source>(std::size_t step)> input_of = [](std::size_t) { return nullptr; };
  /// Of the observers before that step.
  SideOutputs answers;
  std::vector<std::string> warnings;
};

}  // namespace sinoflow::stores
