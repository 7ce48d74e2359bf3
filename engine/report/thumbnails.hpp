#pragma once

#include <memory>
#include <vector>

#include "engine/report/slice_crops.hpp"
#include "engine/report/thumbnail.hpp"
#include "runtime/execute/block_observer.hpp"

namespace sinoflow::engine {

/// The thumbnails of a run's scan and result. They outlive the run's own budget, so they have one of
/// `thumbnail_bytes`, which the plan counts. One thread at a time fills those of each volume.
class Thumbnails : public BlockObserver {
 public:
  explicit Thumbnails(const Plan& plan);

  std::unique_ptr<Source> observe_scan(std::unique_ptr<Source> scan) override;
  void observe_block(std::size_t section, const std::optional<Output>& output,
                     const ConstBlock& block) override;
  /// Gives each rank what the others have seen.
  void finish(const RunContext& run, ResultStorage& results, const ResumedWork& resumed) override;

  /// In the order of `scan_thumbnail_kinds`.
  const std::vector<Thumbnail>& of_scan() const { return of_scan_; }
  /// In the order of `result_thumbnail_kinds`. There are none without a site.
  const std::vector<Thumbnail>& of_result() const { return of_result_; }
  /// Only a reconstruction has them.
  const std::optional<SliceCrops>& crops() const { return crops_; }
  const std::optional<ThumbnailSite>& site() const { return site_; }

 private:
  void take_result(const ConstBlock& block);
  /// The middle slice of the result, if an earlier attempt has saved that and the run's budget has room.
  void read_resumed_slice(const ThumbnailSite& site, const RunContext& run, ResultStorage& results,
                          const ResumedWork& resumed);

  MemoryBudget budget_;
  std::optional<ThumbnailSite> site_;
  std::vector<Thumbnail> of_scan_;
  std::vector<Thumbnail> of_result_;
  std::optional<SliceCrops> crops_;
};

}  // namespace sinoflow::engine
