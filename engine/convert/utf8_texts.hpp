#pragma once

#include "engine/convert/tree.hpp"

namespace sinoflow {

/// For HDF5, which has no UTF-32: makes an array of wide texts one of UTF-8, which fits in the same items.
void narrow_to_utf8(TreeNode& node);

}  // namespace sinoflow
