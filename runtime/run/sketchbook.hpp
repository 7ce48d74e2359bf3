#pragma once

#include <memory>
#include <vector>

#include "runtime/core/streams.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/run/sketch.hpp"

namespace sinoflow {

/// The sketches of a run's scan and result. They outlive the run's own budget, so they have one of
/// `sketch_bytes`, which the plan counts. One thread at a time fills those of each volume.
class Sketchbook {
 public:
  explicit Sketchbook(const Plan& plan);

  /// The same source, sketched as it is read.
  std::unique_ptr<Source> watching(std::unique_ptr<Source> scan);
  /// A block at an output stage, or without an `output`, at the end of the section's pass.
  void offer(std::size_t section, const std::optional<Output>& output, const ConstBlock& block);
  /// Gives each rank what the others have seen. All ranks call it.
  void unite(Team& team);

  /// In the order of `scan_sketch_kinds`.
  const std::vector<Sketch>& of_scan() const { return of_scan_; }
  /// In the order of `result_sketch_kinds`. There are none without a site.
  const std::vector<Sketch>& of_result() const { return of_result_; }
  const std::optional<SketchSite>& site() const { return site_; }

 private:
  MemoryBudget budget_;
  std::optional<SketchSite> site_;
  std::vector<Sketch> of_scan_;
  std::vector<Sketch> of_result_;
};

}  // namespace sinoflow
