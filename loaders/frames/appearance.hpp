#pragma once

#include "loaders/frames/frame_scan.hpp"
#include "loaders/frames/options.hpp"

namespace sinoflow::loaders {

/// Settles whether the scan holds line integrals, once `parts` has its frames. Floats without flats may be
/// anything, so unless the options say, a few whole lines of the stored `projections` are read.
void judge_values(const FrameStack& stack, const std::vector<std::size_t>& projections,
                  const LoaderOptions& options, ScanParts& parts);

}  // namespace sinoflow::loaders
