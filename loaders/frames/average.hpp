#pragma once

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// The most that `average` leases.
Staging averaging_staging(const FrameLayout& frames);

/// Fills `mean` with the mean of some frames, as they stream in. Each pixel is summed in double and in the
/// order of the frames, so the workers do not change its bits.
void average(const Frames& frames, Range which, std::span<float> mean, MemoryBudget& budget,
             Workers& workers);

/// The least in which `take_median` works.
Staging median_staging(const FrameLayout& frames);

/// Fills `median` with that of some frames: of an even number, the mean of the middle two. It holds a band of
/// rows of all of them at once, as thick as is useful and the budget has room for.
void take_median(const Frames& frames, Range which, std::span<float> median, MemoryBudget& budget,
                 Workers& workers);

}  // namespace sinoflow::loaders
