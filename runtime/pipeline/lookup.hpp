#pragma once

#include "runtime/pipeline/written_step.hpp"

namespace sinoflow {

/// The method that a step after the loader names. Throws Error, with what may have been meant.
const MethodEntry& look_up_method(const WrittenStep& step, const Registry& registry);

/// Throws Error unless the step names the loader.
void expect_loader(const WrittenStep& step);

}  // namespace sinoflow
