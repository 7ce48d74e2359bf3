#pragma once

#include "loaders/frames/hierarchy.hpp"

namespace sinoflow::loaders {

std::unique_ptr<Hierarchy> open_hdf5(const std::filesystem::path& path);

}  // namespace sinoflow::loaders
