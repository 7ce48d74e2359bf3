#include "stores/checkpoint/work_folder.hpp"

#include <vector>

#include "formats/storage/publishing.hpp"
#include "formats/storage/streamed_file.hpp"
#include "stores/results/result_files.hpp"

namespace sinoflow {

std::set<std::string> scratch_names(const ResumeState& state) {
  std::set<std::string> names;
  for (const KeptStore& store : state.stores) names.insert(store.file.path.filename());
  return names;
}

void clear_work_folder(const std::filesystem::path& folder, const std::set<std::string>& kept_names) {
  std::vector<std::filesystem::path> states;
  std::vector<std::filesystem::path> others;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if ((is_state_file(name) || is_temporary_file(name) || is_draft(name)) && !kept_names.contains(name))
      (is_state_file(name) ? states : others).push_back(entry.path());
  }
  const auto remove = [&](const std::vector<std::filesystem::path>& paths) {
    for (const std::filesystem::path& path : paths) {
      std::filesystem::remove_all(path, error);
      check_written(error, path);
    }
  };
  remove(states);
  if (!states.empty() && !sync_path(folder)) fail_to_write(folder);
  remove(others);
}

}  // namespace sinoflow
