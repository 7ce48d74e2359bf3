#pragma once

#include "kernels/stripes/stripe_table.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::methods {

struct StripeOffsetsSpec {
  Volume input;
  /// Without its `order`, which each back end keeps in its own memory.
  StripeSearch search;
};

}  // namespace sinoflow::methods
