#pragma once

#include "loaders/frames/hierarchy.hpp"
#include "loaders/frames/keys.hpp"
#include "loaders/nexus/conventions.hpp"

namespace sinoflow::loaders {

/// Of a file that is being written: the keys of the first frames whose pixels, key and angle are all there.
std::vector<Key> keys_so_far(const Hierarchy& file, const ScanPaths& paths, const FrameStack& stack);

}  // namespace sinoflow::loaders
