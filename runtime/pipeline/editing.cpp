#include "runtime/pipeline/editing.hpp"

namespace sinoflow {
namespace {

void for_each_link_from(Pipeline& pipeline, std::size_t first, FunctionRef<void(Link&)> change) {
  for (Step& step : pipeline.steps) {
    for (Argument& argument : step.arguments) {
      if (argument.link && argument.link->step >= first) change(*argument.link);
    }
  }
}

}  // namespace

void insert_step(Pipeline& pipeline, std::size_t place, Step step) {
  for_each_link_from(pipeline, place, [](Link& link) { ++link.step; });
  pipeline.steps.insert(pipeline.steps.begin() + static_cast<std::ptrdiff_t>(place), std::move(step));
}

void erase_step(Pipeline& pipeline, std::size_t place) {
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

}  // namespace sinoflow
