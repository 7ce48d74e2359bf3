#include "engine/volumes/hidden_run.hpp"

#include <fmt/format.h>

#include "engine/run/outputs.hpp"
#include "engine/run/run.hpp"
#include "engine/run/run_lock.hpp"
#include "formats/storage/publishing.hpp"
#include "stores/results/folder_exporter.hpp"

namespace sinoflow::engine {

HiddenRun::HiddenRun(const Request& request, PreparedJob job, std::filesystem::path folder,
                     const Places& place_of, bool may_replace)
    : request_(request), job_(std::move(job)), folder_(std::move(folder)) {
  job_.is_part = true;
  request_.out_dir = folder_.parent_path();
  request_.output_folder_name = folder_.filename();
  for (TracedStep& step : trace_pipeline(job_.pipeline, job_.scan->layout().volume, false)) {
    if (const std::optional<std::string>& name = step.step->saved_as)
      results_.push_back({*name, place_of(*name)});
    if (step.kind != StepKind::exporter) continue;
    const std::string name = step.exporter().describe().name;
    step.exporter().require_free(folder_ / name, job_.inputs->addresses());
    // One without a place has gone elsewhere.
    if (!place_of(name).empty()) results_.push_back({name, place_of(name), std::move(step.method)});
  }
  for (const Result& result : results_) {
    const std::filesystem::path& place = result.place;
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(place, ignored);
    if (!std::filesystem::exists(std::filesystem::symlink_status(place, ignored)) ||
        (is_folder && std::filesystem::is_empty(place, ignored) && is_folder_result(result)))
      continue;
    if (const std::optional<std::filesystem::path> input = job_.inputs->at(place))
      throw Error(
          fmt::format("writing {} would replace {}, which is read for it", place.string(), input->string()),
          "Choose another name.");
    if (!may_replace)
      throw Error(place.string() + " exists already", "Choose another name, or give --overwrite.");
    if (is_folder != is_folder_result(result)) {
      throw Error(fmt::format("{} is a {}, and cannot be replaced by a {}", place.string(),
                              is_folder ? "folder" : "file", is_folder ? "file" : "folder"),
                  "Choose another name.");
    }
    files_to_keep(result);  // It refuses now what it would refuse after the work.
  }
}

bool HiddenRun::is_folder_result(const Result& result) {
  return dynamic_cast<const stores::FolderExporter*>(result.exporter.get()) != nullptr;
}

std::vector<std::filesystem::path> HiddenRun::files_to_keep(const Result& result) {
  if (!is_folder_result(result)) return {};
  return dynamic_cast<const stores::FolderExporter&>(*result.exporter).foreign_files(result.place);
}

Outcome HiddenRun::run(Communicator& communicator, Observer& observer, const std::stop_token& stop) {
  Outcome outcome = run_into_folder(job_.in(request_), communicator, observer, stop);
  job_.scan.reset();
  return outcome;
}

bool HiddenRun::has_results() const {
  return std::ranges::all_of(results_,
                             [](const Result& result) { return std::filesystem::exists(result.place); });
}

void HiddenRun::publish() const {
  for (const Result& result : results_) {
    const std::filesystem::path aside = folder_ / ".replaced";
    give_final_name(folder_ / result.name, result.place, aside, files_to_keep(result));
    std::error_code ignored;
    std::filesystem::remove_all(aside, ignored);
  }
  discard();
}

void HiddenRun::discard() const {
  std::error_code ignored;
  if (!std::filesystem::exists(folder_ / report_name, ignored)) return;
  try {
    const RunLock lock(folder_);
  } catch (const Error&) {
    return;  // Another command is at work there.
  }
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace sinoflow::engine
