#pragma once

#include "loaders/frames/hierarchy.hpp"

namespace sinoflow {

std::unique_ptr<Hierarchy> open_zarr(const std::filesystem::path& path);

}  // namespace sinoflow
