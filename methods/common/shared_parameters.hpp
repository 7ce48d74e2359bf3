#pragma once

#include "runtime/method/parameters.hpp"

namespace sinoflow {

/// What every method of TomoPy accepts.
inline void declare_tomopy_threads(Parameters& parameters) {
  parameters.add_without_effect("ncore", "--threads sets the number of threads.");
  parameters.add_without_effect("nchunk", "The planner sizes the blocks.");
}

/// What HTTomo's runner hands to the methods of httomolibgpu.
inline void declare_gpu_runner(Parameters& parameters) {
  parameters.add_without_effect("gpu_id", "The runtime chooses the device.");
  parameters.add_without_effect("calc_peak_gpu_mem", "The planner works out the memory.");
}

}  // namespace sinoflow
