#pragma once

#include "formats/hdf5/dataset.hpp"
#include "loaders/frames.hpp"

namespace sinoflow {

/// The frames of a dataset with three axes, in the order that its `axes` attribute gives; or one of two axes.
std::unique_ptr<FrameStack> stack_of(hdf5::Dataset dataset);

}  // namespace sinoflow
