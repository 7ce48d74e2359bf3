// The hidden folder in which a run keeps its lock, its drafts, its states and, by default, its scratch files.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "stores/checkpoint/resume_state.hpp"

namespace sinoflow {

inline constexpr const char* lock_name = "lock";

/// The names of the scratch files that a state refers to.
std::set<std::string> scratch_names(const ResumeState& state);

/// Removes what runs have put there, but for the lock and what is named. The states go first, so that none
/// outlives what it describes.
void clear_work_folder(const std::filesystem::path& folder, const std::set<std::string>& kept_names = {});

}  // namespace sinoflow
