#pragma once

#include <algorithm>
#include <memory>

#include "runtime/method/exporter.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::inline runtime {

/// A method's parameters, with a spare object of the method for them to store values in.
struct Declared {
  explicit Declared(const MethodEntry& entry) : method(entry.make()) { method->declare(parameters); }

  std::unique_ptr<Method> method;
  Parameters parameters;
};

inline bool finds_centre(const MethodEntry& entry) {
  return std::ranges::count(entry.about.side_outputs, "cor", &SideOutput::name) > 0;
}

inline bool is_exporter(const MethodEntry& entry) {
  return dynamic_cast<const Exporter*>(entry.make().get()) != nullptr;
}

inline bool only_serves_export(const MethodEntry& entry) {
  return entry.about.only_serves_export || is_exporter(entry);
}

/// It gives side outputs, and leaves the data alone.
inline bool only_observes(const MethodEntry& entry) {
  return !entry.about.side_outputs.empty() && entry.about.saving != Saving::despite_side_outputs;
}

/// Whether `save_result` has an effect.
inline bool can_be_saved(const MethodEntry& entry) {
  return entry.about.saving != Saving::never && !finds_centre(entry) && !is_exporter(entry);
}

inline std::vector<std::string> side_output_names(const MethodEntry& entry) {
  std::vector<std::string> names(entry.about.side_outputs.size());
  std::ranges::transform(entry.about.side_outputs, names.begin(), &SideOutput::name);
  return names;
}

/// Null where the step has none for `parameter`.
inline const Argument* find_argument(const Step& step, std::string_view parameter) {
  for (const Argument& argument : step.arguments) {
    if (argument.parameter == parameter) return &argument;
  }
  return nullptr;
}

inline Value given_or_default(const Step& step, const Parameter& parameter) {
  const Argument* const given = find_argument(step, parameter.name);
  return given != nullptr ? given->value : parameter.fallback;
}

}  // namespace sinoflow::inline runtime
