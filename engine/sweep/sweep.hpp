#pragma once

#include <any>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// A parameter that the file marks with a list of values. Its step stands in the pipeline once for each
/// value, and those copies share this as their annotation.
struct Sweep {
  std::string parameter;
  Value::List values;
  Location where;
};

/// Null unless the step is one of those copies.
inline const Sweep* sweep_of(const Step& step) {
  const auto* const sweep = std::any_cast<std::shared_ptr<const Sweep>>(&step.annotation);
  return sweep == nullptr ? nullptr : sweep->get();
}

/// Null for a pipeline that has none.
inline const Sweep* sweep_of(const Pipeline& pipeline) {
  for (const Step& step : pipeline.steps) {
    if (const Sweep* const sweep = sweep_of(step)) return sweep;
  }
  return nullptr;
}

inline bool has_sweep(const Pipeline& pipeline) { return sweep_of(pipeline) != nullptr; }

inline bool is_swept(const Step& step) { return sweep_of(step) != nullptr; }

inline bool is_swept(const Step& step, std::string_view parameter) {
  return is_swept(step) && sweep_of(step)->parameter == parameter;
}

}  // namespace sinoflow::engine
