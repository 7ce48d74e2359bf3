#pragma once

#include <algorithm>
#include <vector>

#include "runtime/core/geometry.hpp"

namespace sinoflow {

/// Any slices of a volume.
class SliceSet {
 public:
  void add(Range slices) {
    if (slices.empty()) return;
    std::erase_if(runs_, [&](Range run) {
      const bool joins = run.begin <= slices.end && slices.begin <= run.end;
      if (joins) slices = slices.hull(run);
      return joins;
    });
    runs_.insert(std::ranges::upper_bound(runs_, slices.begin, {}, &Range::begin), slices);
  }

  bool contains(Range slices) const {
    return slices.empty() || std::ranges::any_of(runs_, [&](Range run) { return run.contains(slices); });
  }

  /// The runs of `slices` that it lacks.
  std::vector<Range> gaps_in(Range slices) const {
    std::vector<Range> gaps;
    for (const Range run : runs_) {
      const Range common = run.overlap(slices);
      if (common.empty()) continue;
      if (common.begin > slices.begin) gaps.push_back({slices.begin, common.begin});
      slices.begin = common.end;
    }
    if (!slices.empty()) gaps.push_back(slices);
    return gaps;
  }

  /// Ascending, and apart.
  const std::vector<Range>& runs() const { return runs_; }

 private:
  std::vector<Range> runs_;
};

}  // namespace sinoflow
