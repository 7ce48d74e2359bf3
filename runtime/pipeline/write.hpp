#pragma once

#include <string>

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::inline runtime {

/// The run folder's copy: the version in a comment, and every step that was written, with its defaults filled
/// in. It reads back as the same pipeline.
std::string pipeline_to_yaml(const Pipeline& pipeline);

/// One step to paste into a pipeline: each parameter with its default, below a comment that explains it.
std::string method_to_yaml(const MethodEntry& entry, const MethodName& name);

}  // namespace sinoflow::inline runtime
