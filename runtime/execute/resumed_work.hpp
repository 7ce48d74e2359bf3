#pragma once

#include <map>
#include <string>

#include "runtime/execute/slice_set.hpp"
#include "runtime/pipeline/pipeline.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
