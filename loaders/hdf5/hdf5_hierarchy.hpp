#pragma once

#include "loaders/frames/hierarchy.hpp"

namespace sinoflow {

std::unique_ptr<Hierarchy> open_hdf5(const std::filesystem::path& path);

}  // namespace sinoflow
