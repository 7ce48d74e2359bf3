#pragma once

#include "runtime/core/geometry.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

/// The rows of the whole preview `scan` that a pipeline with a sweep has to load. Throws what its methods
/// refuse.
Range rows_for_sweep(const Pipeline& pipeline, const Volume& scan);

}  // namespace sinoflow
