#pragma once

#include <algorithm>

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// Of two side outputs that start with a lower and an upper limit, one whose range holds both. Null adds
/// nothing.
inline Value joint_range(const Value& one, const Value& other) {
  if (one.kind() != Value::Kind::list || one.list().size() < 2) return other;
  Value::List joint = one.list();
  joint[0] = std::min(joint[0].real(), other.list()[0].real());
  joint[1] = std::max(joint[1].real(), other.list()[1].real());
  return joint;
}

/// Drops the steps from `end` on, and has the observers before them report all that they find.
inline Pipeline observing_up_to(Pipeline pipeline, std::size_t end) {
  pipeline.steps.resize(end);
  for (Step& step : pipeline.steps) {
    step.implicit = false;
    for (const SideOutput& output : step.entry->about.side_outputs)
      step.published.try_emplace(output.name, output.name);
  }
  return pipeline;
}

}  // namespace sinoflow::engine
