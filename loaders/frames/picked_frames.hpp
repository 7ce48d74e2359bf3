#pragma once

#include <vector>

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

/// Some `rows` of some `frames` of `all`, which outlives the result. Both lists ascend, and neither is empty.
std::unique_ptr<Frames> picked_from(const Frames& all, std::vector<std::size_t> frames,
                                    std::vector<std::size_t> rows);

}  // namespace sinoflow::loaders
