#include "runtime/pipeline/old_forms.hpp"

#include <fmt/format.h>

#include "runtime/core/error.hpp"

namespace sinoflow::inline runtime {

void refuse_form_of_2023(const Value& step) {
  if (step.find("method") != nullptr || step.map().empty()) return;
  const Value::Entry& module = step.map().front();
  if (module.key.find('.') == std::string::npos || module.value.kind() != Value::Kind::map) return;
  const Value::Map& methods = module.value.map();
  throw Error(
      module.where.prefix() + "this step has the old form of HTTomo's release 1 (2023), keyed by module",
      fmt::format("Write it as '- method: {}', with 'module_path: {}' and 'parameters:' below, and leave "
                  "out data_in and data_out.",
                  methods.empty() ? "NAME" : methods.front().key, module.key));
}

Parameters old_loader_parameters() {
  Parameters parameters;
  parameters.add_without_effect("name", "Results are named after their steps.");
  parameters.add_without_effect("in_file", "The command names the scan.");
  parameters.add_without_effect("dimension", "The planner chooses the axis along which the scan is read.");
  parameters.add_without_effect("pad", "Each method asks for the neighbouring slices that it needs.");
  return parameters;
}

}  // namespace sinoflow::inline runtime
