#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow::inline runtime {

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

/// What earlier attempts at a run have left of its results. It is the same on all ranks.
struct ResumedWork {
  struct Result {
    /// In whole granules.
    SliceSet slices;
    bool is_published = false;
    /// What reading a saved result leases, besides what writing it does.
    Bytes reading_bytes = 0;
  };

  /// By step, for those that have finished.
  std::map<std::size_t, SideOutputs::value_type> side_outputs;
  /// By name.
  std::map<std::string, Result> results;

  const Result& of(const std::string& name) const {
    static const Result nothing;
    const auto found = results.find(name);
    return found == results.end() ? nothing : found->second;
  }
};

}  // namespace sinoflow::inline runtime
