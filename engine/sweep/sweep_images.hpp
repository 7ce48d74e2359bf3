#pragma once

#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// Takes out the saving, and the steps that no image of the sweep depends on.
void trim_for_sweep(Pipeline& pipeline);

/// Adds the steps that write a sweep's images, of 8, 16 or 32 bits. The pipeline has a sweep.
void add_sweep_images(Pipeline& pipeline, int bits);

}  // namespace sinoflow::engine
