#pragma once

#include "loaders/frames/frames.hpp"

namespace sinoflow::loaders {

Access access_to(const FrameLayout& frames, Pattern pattern);

/// All that a source of these frames leases.
Staging source_staging(const FrameLayout& frames);

/// Blocks that follow each other in an efficient pattern decode each chunk once, however thin they are and
/// wherever they start: a layer of which a block takes only a part is kept for the next.
std::unique_ptr<Source> source_of(const Frames& frames, MemoryBudget& budget, Workers& workers);

}  // namespace sinoflow::loaders
