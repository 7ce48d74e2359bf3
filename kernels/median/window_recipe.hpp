#pragma once

#include "kernels/median/median_kernels.hpp"
#include "kernels/median/window.hpp"

namespace sinoflow {

/// A median filter or a dezinger, for a device. The blocks say which types it reads and writes.
struct WindowRecipe {
  Shape shape;
  Window window;
  Replacement replacement;
};

}  // namespace sinoflow
