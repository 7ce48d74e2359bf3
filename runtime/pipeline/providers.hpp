#pragma once

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

/// Adds to the pipeline the steps that compute parameters of `step`, which is to follow them, and links those
/// parameters to them. `parameters` are the step's, and its arguments are complete.
void add_providers(Pipeline& pipeline, Step& step, const Parameters& parameters, const Registry& registry);

}  // namespace sinoflow
