#pragma once

#include <vector>

#include "runtime/run/live_method.hpp"

namespace sinoflow {

/// The mean dark and flat, in each version that a step uses.
class ReferenceImages {
 public:
  /// Reads and averages them, and runs the filters on them.
  ReferenceImages(const Surroundings& run, const Scan& scan);

  /// Empty for a step that does not use them.
  References seen_by(const TracedStep& step) const;

  /// Frees the versions that no later section uses.
  void release_after(std::size_t section);

 private:
  struct Pair {
    Buffer dark;
    Buffer flat;
  };

  Pair allocate(MemoryBudget& budget) const;
  Pair filtered(const Surroundings& run, std::size_t filter, const Pair& images) const;

  const ReferencePlan& plan_;
  std::vector<Pair> versions_;
};

}  // namespace sinoflow
