#pragma once

#include "kernels/stripes/detection.cuh"
#include "methods/stripes/sinogram_group.cuh"

namespace sinoflow::cuda {

/// Interpolates over the marked columns of a group that is in the order of its angles.
void fill_gaps(const SinogramGroup& group, const bool* marked, Stream& stream);

/// Loads a block of float32 into `group`, with its dead and flickering columns interpolated over. `scratch`
/// is for the detector.
void load_without_dead_columns(const ConstBlock& block, const SinogramGroup& group,
                               const DetectedStripesSpec& spec, const StripeDetector& detector, Arena scratch,
                               Stream& stream);

}  // namespace sinoflow::cuda
