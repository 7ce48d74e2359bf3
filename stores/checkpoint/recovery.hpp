#pragma once

#include "runtime/core/function_ref.hpp"
#include "stores/checkpoint/result_folder.hpp"
#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow::stores {

/// The part of an `earlier` state that the files still match, by their stamps and checksums. Warns of each
/// product that must be made again, and tells `results` which drafts are relayed.
ResumeState intact_state(const ResumeState& earlier, const std::vector<Product>& products,
                         ResultFolder& results, MemoryBudget& budget,
                         FunctionRef<void(const std::string&)> warn);

}  // namespace sinoflow::stores
