#pragma once

#include "runtime/core/scan.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::stores {

/// Ends each section that has a pass and a method with a step that saves the middle slice of its output, from
/// the 1st to the 99th percentile, as pipeline_stages_snapshots/0<section><method>.jpeg.
void add_snapshots(Pipeline& pipeline, const ScanLayout& scan);

}  // namespace sinoflow::stores
