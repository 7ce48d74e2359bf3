#pragma once

#include "loaders/frames.hpp"

namespace sinoflow {

/// The most that `average` leases.
Staging averaging_staging(const FrameLayout& frames);

/// Fills `mean` with the mean of the frames, as they stream in. Each pixel is summed in double and in the
/// order of the frames, so the workers do not change its bits.
void average(const Frames& frames, std::span<float> mean, MemoryBudget& budget, Workers& workers);

}  // namespace sinoflow
