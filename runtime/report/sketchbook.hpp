#pragma once

#include <memory>
#include <vector>

#include "runtime/report/sketch.hpp"
#include "runtime/run/spectator.hpp"

namespace sinoflow {

/// The sketches of a run's scan and result. They outlive the run's own budget, so they have one of
/// `sketch_bytes`, which the plan counts. One thread at a time fills those of each volume.
class Sketchbook : public Spectator {
 public:
  explicit Sketchbook(const Plan& plan);

  std::unique_ptr<Source> watching(std::unique_ptr<Source> scan) override;
  void see(std::size_t section, const std::optional<Output>& output, const ConstBlock& block) override;
  /// Gives each rank what the others have seen.
  void finish(const Surroundings& run, Storage& storage, const Inheritance& inheritance) override;

  /// In the order of `scan_sketch_kinds`.
  const std::vector<Sketch>& of_scan() const { return of_scan_; }
  /// In the order of `result_sketch_kinds`. There are none without a site.
  const std::vector<Sketch>& of_result() const { return of_result_; }
  const std::optional<SketchSite>& site() const { return site_; }

 private:
  /// The middle slice of the result, if an earlier attempt has saved that and the run's budget has room.
  void sketch_inherited_slice(const SketchSite& site, const Surroundings& run, Storage& storage,
                              const Inheritance& inheritance);

  MemoryBudget budget_;
  std::optional<SketchSite> site_;
  std::vector<Sketch> of_scan_;
  std::vector<Sketch> of_result_;
};

}  // namespace sinoflow
