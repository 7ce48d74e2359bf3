#include "cli/run_folder.hpp"

#include <fmt/core.h>

#include <array>
#include <ctime>
#include <fstream>

#include "formats/folders/draft_folder.hpp"
#include "runtime/core/error.hpp"
#include "stores/temporary_file.hpp"

namespace sinoflow {
namespace {

std::string dated_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 64> name{};
  std::strftime(name.data(), name.size(), "%d-%m-%Y_%H_%M_%S_output", &local);
  return name.data();
}

}  // namespace

std::filesystem::path run_folder_for(const JobOptions& options) {
  return options.out_dir / options.output_folder_name.value_or(dated_name());
}

std::filesystem::path create_run_folder(const std::filesystem::path& folder, const JobOptions& options) {
  std::filesystem::path path = folder;
  std::error_code error;
  for (int number = 2;
       !std::filesystem::create_directories(path, error) && !error && !options.output_folder_name; ++number) {
    path = fmt::format("{}_{}", folder.string(), number);
  }
  if (error)
    throw Error(fmt::format("cannot create {}: {}", path.string(), error.message()), "Use another OUT_DIR.");
  return path;
}

void sweep_leftovers(const std::filesystem::path& folder, const JobOptions& options) {
  if (options.reslice_dir) sweep_temporary_files(*options.reslice_dir);
  sweep_temporary_files(folder);
  sweep_draft_folders(folder, std::chrono::hours(0));
  std::error_code ignored;
  for (const auto& other : std::filesystem::directory_iterator(options.out_dir, ignored)) {
    if (!std::filesystem::exists(other.path() / report_name, ignored)) continue;
    sweep_temporary_files(other);
    // A run on another node may be writing there, with a lock that this node cannot see.
    sweep_draft_folders(other, std::chrono::hours(24));
  }
}

void write_whole_file(const std::filesystem::path& path, const std::string& contents) {
  TemporaryFile temporary(path.parent_path());
  std::ofstream file(temporary.path(), std::ios::binary);
  file << contents;
  file.close();
  if (!file)
    throw Error(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
  temporary.publish_as(path);
}

void write_pipeline_copy(const std::filesystem::path& folder, const std::filesystem::path& original,
                         const std::string& contents) {
  const std::filesystem::path copy =
      folder / (original.filename() == report_name ? "pipeline.yaml" : original.filename());
  // The copy has lost the comments, so it must not replace the user's own file.
  std::error_code ignored;
  if (!std::filesystem::equivalent(copy, original, ignored)) write_whole_file(copy, contents);
}

}  // namespace sinoflow
