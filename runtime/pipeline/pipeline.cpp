#include "runtime/pipeline/pipeline.hpp"

#include <fmt/format.h>

#include "runtime/pipeline/declared.hpp"

namespace sinoflow {
namespace {

const Location& place_of(const Step& step, const std::string& parameter) {
  const Argument* const given = find_argument(step, parameter);
  return given != nullptr && given->value.where.line > 0 ? given->value.where : step.where;
}

}  // namespace

std::unique_ptr<Method> instantiate(const Step& step, const SideOutputs* known) {
  std::unique_ptr<Method> method = step.entry->make();
  Parameters parameters;
  method->declare(parameters);
  on_behalf_of(step, [&] {
    for (const Argument& argument : step.arguments) {
      if (!argument.link) {
        parameters.assign(argument.parameter, argument.value);
      } else if (known != nullptr) {
        parameters.assign(argument.parameter, known->at(argument.link->step).at(argument.link->side_output));
      }
    }
    method->check();
  });
  return method;
}

void on_behalf_of(const Step& step, FunctionRef<void()> action) {
  try {
    action();
  } catch (const ParameterError& error) {
    throw Error(
        fmt::format("{}{}: {}", place_of(step, error.parameter()).prefix(), step.name.method, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}{}: {}", step.where.prefix(), step.name.method, error.what()));
  }
}

}  // namespace sinoflow
