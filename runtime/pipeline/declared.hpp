#pragma once

#include <algorithm>
#include <memory>

#include "runtime/method/exporter.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

/// A method's parameters, with a spare object of the method for them to store values in.
struct Declared {
  explicit Declared(const MethodEntry& entry) : method(entry.make()) { method->declare(parameters); }

  std::unique_ptr<Method> method;
  Parameters parameters;
};

inline bool finds_centre(const MethodEntry& entry) {
  const std::vector<SideOutput>& outputs = entry.about.side_outputs;
  return std::any_of(outputs.begin(), outputs.end(),
                     [](const SideOutput& output) { return output.name == "cor"; });
}

/// Whether `save_result` has an effect.
inline bool can_be_saved(const MethodEntry& entry) {
  const std::unique_ptr<Method> method = entry.make();
  return entry.about.saving != Saving::never && !finds_centre(entry) &&
         dynamic_cast<const Exporter*>(method.get()) == nullptr;
}

/// Null where the step has none for `parameter`.
inline const Argument* find_argument(const Step& step, std::string_view parameter) {
  for (const Argument& argument : step.arguments) {
    if (argument.parameter == parameter) return &argument;
  }
  return nullptr;
}

}  // namespace sinoflow
