#pragma once

#include <optional>

#include "formats/descriptor.hpp"
#include "runtime/run/storage.hpp"
#include "stores/saved_result.hpp"

namespace sinoflow {

/// What all results of a run have in common.
struct ResultSetting {
  std::filesystem::path run_folder;
  /// The shape of the scan after the preview.
  Shape loaded;
  SavedFormat format;

  std::filesystem::path work_folder() const { return run_folder / unfinished_folder; }
};

/// The files of one product, as a draft in the run's work folder and under their final name.
class ResultFiles {
 public:
  /// A saved result that `is_relayed` is drafted with one plain slice in each chunk, and takes the setting's
  /// format when it is published. That lets ranks share any format.
  ResultFiles(Product product, const ResultSetting& setting, bool is_relayed);

  const Product& product() const { return product_; }
  const std::filesystem::path& draft_path() const { return draft_.place.path; }
  /// Whether a later sink can add slices to the draft.
  bool can_be_continued() const { return product_.exporter || !draft_.format.compressed; }
  Bytes draft_reading_bytes() const;

  void create(bool keeps_slices) const;
  std::unique_ptr<Sink> open(MemoryBudget& budget, Workers& workers);
  std::unique_ptr<Source> read_draft(MemoryBudget& budget) const { return draft_.read(budget); }
  std::unique_ptr<Source> read_published(MemoryBudget& budget) const;

  /// Those of `slices`, which start a granule, that make whole files.
  Range whole_granules(Range slices) const;
  /// After `open`, on any thread.
  void sync(Range slices) const;
  /// It changes where a file of these slices does. The stamps of neighbours add up to that of both.
  std::optional<std::uint64_t> draft_stamp(Range slices) const;
  /// Whether the draft is as it was when it had that stamp, as far as can be told without reading it.
  bool draft_matches(Range slices, std::uint64_t stamp) const;
  std::optional<std::uint64_t> published_stamp() const;

  /// Gives a whole draft its last form, and returns the stamp that it will have once it is published.
  std::uint64_t complete(MemoryBudget& budget) const;
  void publish() const;

 private:
  std::optional<std::uint64_t> stamp_at(const std::filesystem::path& root, Range slices) const;

  Product product_;
  /// For an exporter, only their places count.
  SavedResult draft_;
  SavedResult completed_;
  /// Of a saved result. A failure of the disk is reported only through openings that are older than it.
  Descriptor for_syncing_;
};

}  // namespace sinoflow
