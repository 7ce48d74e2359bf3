#pragma once

#include "cli/batch/scan_row.hpp"
#include "cli/options.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

/// Does what `run --resume` would with that scan, in a process of its own. `options` are those of the batch.
ScanRow run_listed_scan(const ListedScan& scan, JobOptions options, const Pipeline& pipeline);

}  // namespace sinoflow
