#pragma once

#include <vector>

#include "runtime/method/registry.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::inline runtime {

/// The method that a step after the loader names. Throws Error, with what may have been meant.
const MethodEntry& look_up_method(const WrittenStep& step, const Registry& registry);

/// Throws Error unless the step names the loader.
void expect_loader(const WrittenStep& step);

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

}  // namespace sinoflow::inline runtime
