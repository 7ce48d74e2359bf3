#pragma once

#include <memory>
#include <vector>

#include "runtime/core/budget.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/streams.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::stores {

/// A source of `wanted` from the scratch files of earlier attempts, whatever their budgets and ranks were.
/// Null where those that can be reached from here lack a slice, or cannot be read within `room`.
/// It reads them once beforehand, and calls `on_damage` for one that is not as it was written.
std::unique_ptr<Source> open_old_store(const std::vector<KeptStore>& stores, const SliceSet& wanted,
                                       Bytes room, MemoryBudget& budget,
                                       FunctionRef<void(const KeptStore&)> on_damage);

}  // namespace sinoflow::stores
