#pragma once

#include "loaders/loader.hpp"
#include "runtime/core/address.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/lookup.hpp"
#include "runtime/pipeline/read.hpp"

// Pipelines that the engine writes for itself.

namespace sinoflow::engine {

inline Value step_of(const std::string& module, const std::string& method, const Value::Map& parameters = {},
                     bool is_saved = false) {
  return Value::Map{
      {"method", method}, {"module_path", module}, {"parameters", parameters}, {"save_result", is_saved}};
}

inline Pipeline after_loader(Value::List steps, const Value::Map& loader = {}) {
  steps.insert(steps.begin(), step_of(loader_name().module, loader_name().method, loader));
  Pipeline pipeline = build_pipeline(steps, Registry::global());
  pipeline.loader = loaders::check_loader(pipeline.loader);
  pipeline.warnings.clear();
  return pipeline;
}

/// For a command that runs it several times.
inline void refuse_fixed_address(const Pipeline& pipeline) {
  for (const Step& step : pipeline.steps) {
    for (const Argument& argument : step.arguments) {
      if (is_exporter(*step.entry) && argument.value.kind() == Value::Kind::text &&
          is_address(argument.value.text()))
        throw Error("each volume would replace the last at " + argument.value.text(),
                    "Save them in their run folders, and send them with 'sinoflow export'.");
    }
  }
}

}  // namespace sinoflow::engine
