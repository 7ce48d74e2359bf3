#pragma once

#include "runtime/core/geometry.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

/// The rows of the whole preview `scan` that the side outputs depend on, and the `wanted` rows of the swept
/// step or else the last. Those may be none where the last step is an observer. Throws what the methods
/// refuse.
Range rows_to_load(const Pipeline& pipeline, const Volume& scan, Range wanted);

/// Those for the middle row, which a sweep shows.
Range rows_for_sweep(const Pipeline& pipeline, const Volume& scan);

}  // namespace sinoflow
