#pragma once

#include <optional>

#include "formats/storage/descriptor.hpp"
#include "runtime/execute/storage.hpp"
#include "stores/results/saved_result.hpp"

namespace sinoflow::stores {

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
  /// Where the draft lies once it has its last form.
  const std::filesystem::path& completed_path() const { return completed_.place.path; }
  /// Whether a later sink can add slices to the draft.
  bool can_be_continued() const { return product_.exporter || !draft_.format.compressed; }
  /// Whether its slices are files of their own. Otherwise they are filled into one.
  bool has_own_files() const { return product_.exporter && !product_.exporter->describe().first_slice_at; }
  Bytes draft_reading_bytes() const;

  void create(bool keeps_slices) const;
  std::unique_ptr<Sink> open(MemoryBudget& budget, Workers& workers);
  std::unique_ptr<Source> read_draft(MemoryBudget& budget) const { return draft_.read(budget); }
  std::unique_ptr<Source> read_published(MemoryBudget& budget) const { return published().read(budget); }

  /// Those of `slices`, which start a granule, that make whole files.
  Range whole_granules(Range slices) const;
  /// After `open`, on any thread.
  void sync(Range slices) const;
  /// It changes where a file of these slices does. The stamps of neighbours add up to that of both.
  std::optional<std::uint64_t> draft_stamp(Range slices) const;
  std::optional<std::uint64_t> published_stamp() const;

  // Checksums add up as stamps do. A saved result's are those of its slices, whatever the format.

  /// Of an exporter's files, which `sink` has just written.
  std::uint64_t take_checksum(Sink& sink, Range slices) const;
  /// Of a saved result's slices.
  static std::uint64_t checksum_of(const ConstBlock& block);
  SavedHeader draft_header() const { return draft_.header(); }
  SavedHeader completed_header() const { return completed_.header(); }

  enum class Stage : std::uint8_t { draft, published };
  /// Reads each of `parts`, and gives its checksum, or nothing where it is missing. All are, in a saved
  /// result that no longer has `header`, which may be null.
  std::vector<std::optional<std::uint64_t>> read_checksums(Stage stage, const std::vector<Range>& parts,
                                                           const SavedHeader* header,
                                                           MemoryBudget& budget) const;

  /// Gives a whole draft its last form, and returns the stamp that it will have once it is published.
  std::uint64_t complete(MemoryBudget& budget) const;
  void publish() const;

 private:
  SavedResult published() const;
  std::optional<std::uint64_t> checksum_in_file(const std::filesystem::path& file, Range slices) const;
  std::optional<std::uint64_t> stamp_at(const std::filesystem::path& root, Range slices) const;

  Product product_;
  /// For an exporter, only their places count.
  SavedResult draft_;
  SavedResult completed_;
  /// Of a saved result. A failure of the disk is reported only through descriptors that are older than it.
  Descriptor for_syncing_;
};

/// Whether a file or folder in the work folder has a name that drafts get.
bool is_draft(const std::filesystem::path& path);

}  // namespace sinoflow::stores
