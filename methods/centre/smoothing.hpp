#pragma once

#include "kernels/correlation/centre_kernels.hpp"
#include "methods/centre/vo_search.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// What `smoothed` takes from each worker.
Bytes smoothing_worker_bytes(std::size_t columns, const Scale& scale);

/// The sinogram at `scale`, with symmetric extension, in memory from `arena`. Incomplete bins are dropped.
Plane smoothed(const Plane& sinogram, const Scale& scale, Arena& arena, const Context& context);

}  // namespace sinoflow::methods
