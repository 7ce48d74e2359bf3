#pragma once

#include <vector>

#include "kernels/zingers/zinger.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::methods {

struct ZingerSpec {
  Volume input;
  ZingerRule rule;
  bool compares_views = true;

  /// For each view.
  std::vector<NearViews> near_views() const;
};

}  // namespace sinoflow::methods
