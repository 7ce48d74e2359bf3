#pragma once

#include <vector>

#include "runtime/core/buffer.hpp"
#include "runtime/execute/run_context.hpp"

namespace sinoflow::inline runtime {

/// The averaged darks and flats, in each form that a step uses.
class ReferenceImages {
 public:
  /// Reads and averages them, and runs the filters on them, as far as the sections from `first` on use them.
  ReferenceImages(const RunContext& run, const Scan& scan, std::size_t first);

  /// Empty for a step that does not use them.
  References seen_by(std::size_t step) const;

  /// Frees those that no later section uses.
  void release_after(std::size_t section);

 private:
  const Plan& plan_;
  /// For each set of the plan: the dark, and then the flats.
  std::vector<Buffer> sets_;
};

}  // namespace sinoflow::inline runtime
