// Release 0.1.0 stored runs whose methods have been corrected since, or replaced in the built-in pipelines.
#pragma once

#include "engine/job/job.hpp"

namespace sinoflow::engine {

/// Whether the job's slices would differ from those of 0.1.0 by more than rounding.
bool uses_corrected_methods(const Job& job);

/// The job's pipeline as 0.1.0 had it, without the parameters that were its defaults then. Nothing where
/// 0.1.0 would have refused it.
std::optional<Pipeline> pipeline_in_first_release(const Job& job);

}  // namespace sinoflow::engine
