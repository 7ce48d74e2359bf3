#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/execute/resumed_work.hpp"
#include "stores/results/saved_result.hpp"
#include "stores/scratch/scratch_file.hpp"

namespace sinoflow::stores {

/// It covers the files that a state refers to as well: the names of drafts, and the offsets of `BandLayout`.
inline constexpr int resume_state_version = 1;

/// Slices of a draft that are on the disk.
struct DraftRange {
  Range slices;
  /// As `ResultFiles::draft_stamp`.
  std::uint64_t stamp = 0;
  /// Of their contents. A state need not have any checksum, and what lacks one is taken as it is.
  std::optional<std::uint64_t> checksum;
};

/// A scratch file that is on the disk.
struct KeptStore {
  /// The step whose input it holds.
  std::size_t step = 0;
  BandFile file;
  /// What it has, counted through the whole volume.
  Range slices;
};

/// What has been made durable of a run. Each rank stores its own, and a later attempt merges them.
struct ResumeState {
  /// What is run, on what. The states of one run have the same.
  Value identity;
  std::string sinoflow_version;
  std::vector<std::string> warnings;
  std::map<std::size_t, SideOutputs::value_type> side_outputs;
  /// By the product's name.
  std::map<std::string, std::vector<DraftRange>> drafts;
  /// The stamps of those that are whole. It is stored before they take their names.
  std::map<std::string, std::uint64_t> published;
  std::vector<KeptStore> stores;
  /// Of all slices of those that are whole.
  std::map<std::string, std::uint64_t> published_checksums;
  /// Of saved results, by the file name that each has or had as a draft.
  std::map<std::string, SavedHeader> headers;

  void merge(const ResumeState& other);
};

/// JSON, after a line with the version and a checksum.
std::string encode(const ResumeState& state);
/// Nothing where it is damaged. Throws Error for a version from a later release.
std::optional<ResumeState> decode_resume_state(const std::string& text);

std::filesystem::path state_file(const std::filesystem::path& work_folder, std::size_t rank);

/// Of all ranks together, if there is any. Adds a warning for each file that is damaged.
std::optional<ResumeState> read_resume_state(const std::filesystem::path& work_folder,
                                             std::vector<std::string>& warnings);

// The work folder is hidden. It has a run's lock, drafts and states and, by default, its scratch files.

inline constexpr const char* lock_name = "lock";

/// The names of the scratch files that a state refers to.
std::set<std::string> scratch_names(const ResumeState& state);

/// Removes what runs have put there, but for the lock and what is named. The states go first, so that none
/// outlives what it describes.
void clear_work_folder(const std::filesystem::path& folder, const std::set<std::string>& kept_names = {});

}  // namespace sinoflow::stores
