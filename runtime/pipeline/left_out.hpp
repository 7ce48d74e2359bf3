#pragma once

#include <vector>

#include "runtime/method/registry.hpp"

namespace sinoflow {

/// A method in HTTomo's database that we do not have.
struct LeftOut {
  /// Without a method, it stands for the rest of its module.
  MethodName name;
  MethodName nearest;
  /// What the nearest method does, to continue the sentence "The nearest is X, which ...".
  std::string difference;
};

/// The first entry that fits a name is the one that holds.
const std::vector<LeftOut>& left_out_methods();

}  // namespace sinoflow
