#pragma once

#include <string>
#include <vector>

#include "runtime/core/value.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::inline runtime {

/// A step as the file has it. Its form is checked, but nothing that depends on its method.
struct WrittenStep {
  Location where;
  MethodName name;
  Location method_where;
  Location module_where;
  /// As written, or by default.
  std::string id;
  Location id_where;
  /// A map.
  Value parameters;
  /// Each value is a name.
  Value::Map side_outputs;
  /// True, false, or null where it is not said.
  Value save_result;
};

/// The first step of every pipeline.
MethodName loader_name();

/// The steps of a pipeline file, the loader included, with ids that differ. Throws Error.
std::vector<WrittenStep> written_steps(const Value& root);

/// Whether it is one of a step's own keys, which are easily taken for parameters.
bool is_key_of_step(std::string_view name);

/// Letters, digits and '_'.
bool is_identifier(std::string_view text);

}  // namespace sinoflow::inline runtime
