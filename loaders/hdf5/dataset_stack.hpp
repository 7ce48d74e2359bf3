#pragma once

#include "formats/hdf5/dataset.hpp"
#include "loaders/frames/frames.hpp"
#include "loaders/frames/stored_axes.hpp"

namespace sinoflow {

std::unique_ptr<FrameStack> stack_of(hdf5::Dataset dataset, StoredAxes axes);

}  // namespace sinoflow
