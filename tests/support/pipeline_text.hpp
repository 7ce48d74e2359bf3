#pragma once

#include <string>
#include <vector>

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::testing {

/// One step as YAML. `name` is the module path, a dot and the method. The others are the insides of flow
/// maps.
std::string step_text(const std::string& name, const std::string& parameters = {},
                      const std::string& more_keys = {});

/// The steps behind a loader with its defaults.
std::string pipeline_text(const std::vector<std::string>& steps);

/// With the methods of the global registry.
Pipeline make_pipeline(const std::vector<std::string>& steps);

inline constexpr const char* saved = "save_result: true";

}  // namespace sinoflow::testing
