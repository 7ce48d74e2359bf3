#pragma once

#include <vector>

#include "runtime/core/scan.hpp"
#include "runtime/plan/trace.hpp"

namespace sinoflow::inline runtime {

/// How a section's output reaches the next section.
enum class Handoff : std::uint8_t { none, store, saved_result };

/// A run of steps that one pass over the volume can do.
struct SectionOutline {
  Range steps;
  Pattern pattern = Pattern::projection;
  /// Observers that get their few slices before the pass, because a step of this section needs their side
  /// outputs. Or branches, which have a section to themselves.
  std::vector<std::size_t> probes;
  /// False where the probes give all that the pipeline asks for.
  bool has_pass = true;
  Handoff handoff = Handoff::none;
  /// Of a section that reads a saved result: the steps between that result and its own, which it repeats.
  Range repeated;
};

/// The fewest sections that will do, and of those the ones that store the fewest bytes between them.
/// The resources play no part, so that they cannot change a result.
std::vector<SectionOutline> cut_into_sections(const Trace& trace, const ScanLayout& scan);

}  // namespace sinoflow::inline runtime
