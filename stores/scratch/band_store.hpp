#pragma once

#include <memory>

#include "runtime/core/budget.hpp"
#include "runtime/core/streams.hpp"
#include "stores/scratch/scratch_file.hpp"

namespace sinoflow {

/// Holds a volume between two sections: in memory as far as the layout says, and the rest in `scratch`.
std::unique_ptr<Store> make_band_store(const BandLayout& layout, std::shared_ptr<ScratchFile> scratch,
                                       MemoryBudget& budget);

}  // namespace sinoflow
