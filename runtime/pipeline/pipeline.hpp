#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/function_ref.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::inline runtime {

/// A side output of an earlier step.
struct Link {
  /// An index into `Pipeline::steps`.
  std::size_t step = 0;
  /// The method's own name for the value.
  std::string side_output;
};

struct Argument {
  std::string parameter;
  /// As written, with its place in the file.
  Value value;
  std::optional<Link> link;
};

/// A step whose method, parameters and references have been checked.
struct Step {
  const MethodEntry* entry = nullptr;
  /// As the pipeline spells it.
  MethodName name;
  std::string id;
  Location where;
  /// What was written, and the links that omitted parameters stand for.
  std::vector<Argument> arguments;
  /// From the method's own name for a side output to the name that the pipeline gives it.
  std::map<std::string, std::string> published;
  /// The name of the HDF5 file that the step's output goes to, if it is saved.
  std::optional<std::string> saved_as;
  /// True for a provider that nobody wrote.
  bool implicit = false;
  /// What a `Dialect` has attached. The runtime never looks at it.
  std::any annotation;
  /// Of its input, where that was found before planning.
  std::optional<RotationAxis> axis;

  std::string published_name(const std::string& side_output) const {
    const auto renamed = published.find(side_output);
    return renamed == published.end() ? side_output : renamed->second;
  }
};

struct Pipeline {
  /// The parameters of the loader, a map. The loaders check them.
  Value loader;
  /// The steps after the loader.
  std::vector<Step> steps;
  /// Advice on the pipeline as a whole, a line each.
  std::vector<std::string> warnings;
};

/// The side outputs so far: for each step, from the method's own name to the value.
using SideOutputs = std::vector<std::map<std::string, Value>>;

/// A new method object with the step's arguments, checked. Without `known`, linked parameters keep their
/// defaults.
std::unique_ptr<Method> instantiate(const Step& step, const SideOutputs* known = nullptr);

/// Runs `action`, and puts the file, the line and the method in front of any Error that it throws.
void on_behalf_of(const Step& step, FunctionRef<void()> action);

// These two keep the links right.
void insert_step(Pipeline& pipeline, std::size_t place, Step step);

/// No step may link to it.
void erase_step(Pipeline& pipeline, std::size_t place);

/// The first step that takes a side output of step `index`, or null.
const Step* first_user_of(const Pipeline& pipeline, std::size_t index);

}  // namespace sinoflow::inline runtime
