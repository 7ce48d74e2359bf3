#pragma once

#include <filesystem>

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// The datasets `names` of one group, each of which is a frame. There is at least one.
std::unique_ptr<FrameStack> dataset_series(const std::filesystem::path& file, const std::string& group,
                                           std::vector<std::string> names);

}  // namespace sinoflow::loaders
