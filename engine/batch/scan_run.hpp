#pragma once

#include "engine/batch/scan_row.hpp"
#include "engine/job/observer.hpp"
#include "engine/job/request.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::engine {

/// Does `work`, in a process of its own if there is an owner. Gives what has gone wrong.
std::optional<Fault> try_isolated(const StopRequest& stop, FunctionRef<void()> work);

/// Does what `run` would with that scan. `request` is that of the batch.
ScanRow run_listed_scan(const ListedScan& scan, Request request, const Pipeline& pipeline, Observer& observer,
                        const StopRequest& stop);

}  // namespace sinoflow::engine
