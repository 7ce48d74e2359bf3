#pragma once

#include <filesystem>
#include <memory>

#include "runtime/core/budget.hpp"
#include "runtime/core/streams.hpp"
#include "runtime/plan/band_layout.hpp"

namespace sinoflow {

/// Holds a volume between two sections: in memory as far as the layout says, and the rest in
/// `scratch_folder`.
std::unique_ptr<Store> make_band_store(const BandLayout& layout, const std::filesystem::path& scratch_folder,
                                       MemoryBudget& budget);

}  // namespace sinoflow
