#include "runtime/pipeline/pipeline.hpp"

#include <fmt/format.h>

#include "runtime/pipeline/declared.hpp"

namespace sinoflow::inline runtime {
namespace {

void for_each_link_from(Pipeline& pipeline, std::size_t first, FunctionRef<void(Link&)> change) {
  for (Step& step : pipeline.steps) {
    for (Argument& argument : step.arguments) {
      if (argument.link && argument.link->step >= first) change(*argument.link);
    }
  }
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
    const Argument* const given = find_argument(step, error.parameter());
    const Location& where = given != nullptr && given->value.where.line > 0 ? given->value.where : step.where;
    throw Error(fmt::format("{}{}: {}", where.prefix(), step.name.method, error.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}{}: {}", step.where.prefix(), step.name.method, error.what()));
  }
}

void insert_step(Pipeline& pipeline, std::size_t place, Step step) {
  for_each_link_from(pipeline, place, [](Link& link) { ++link.step; });
  pipeline.steps.insert(pipeline.steps.begin() + static_cast<std::ptrdiff_t>(place), std::move(step));
}

void erase_step(Pipeline& pipeline, std::size_t place) {
  if (place + 1 < pipeline.steps.size() && !pipeline.steps[place + 1].axis)
    pipeline.steps[place + 1].axis = pipeline.steps[place].axis;
  pipeline.steps.erase(pipeline.steps.begin() + static_cast<std::ptrdiff_t>(place));
  for_each_link_from(pipeline, place, [](Link& link) { --link.step; });
}

const Step* first_user_of(const Pipeline& pipeline, std::size_t index) {
  for (const Step& step : pipeline.steps) {
    for (const Argument& argument : step.arguments) {
      if (argument.link && argument.link->step == index) return &step;
    }
  }
  return nullptr;
}

}  // namespace sinoflow::inline runtime
