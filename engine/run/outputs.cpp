#include "engine/run/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/job/built_in_pipelines.hpp"
#include "formats/storage/inputs.hpp"
#include "formats/storage/ownership.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/hash.hpp"
#include "runtime/host/small_files.hpp"
#include "stores/results/folder_exporter.hpp"

namespace sinoflow::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::array record_names{report_name, page_name, "user.log", "debug.log"};

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored);
}

/// The input that writing to `path` would replace.
std::optional<fs::path> input_in_the_way(const fs::path& path, const Job& job) {
  const Request& request = job.request();
  if (is_same_file(path, request.pipeline)) return request.pipeline;
  if (is_same_file(path, request.scan)) return request.scan;
  return job.inputs().at(path);
}

void require_free(const fs::path& path, bool is_foreign, const Job& job, const std::string& hint) {
  if (const std::optional<fs::path> input = input_in_the_way(path, job))
    throw Error(
        fmt::format("writing {} would replace {}, which this run reads", path.string(), input->string()),
        hint);
  if (is_foreign)
    throw Error(fmt::format("this run would replace {}, which no earlier run is known to have written",
                            path.string()),
                hint + " Or move that away.");
}

/// Images and Zarr have no mark of ours, so they count as ours only in a folder that a run has used.
bool is_foreign_export(const Exporter& exporter, const fs::path& path, bool has_run_before) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status)) return false;
  const auto* const folder = dynamic_cast<const stores::FolderExporter*>(&exporter);
  if (folder == nullptr) return !has_run_before;
  if (!fs::is_directory(status)) return true;
  folder->foreign_files(path);  // It refuses now what it would refuse after the work.
  return !has_run_before && !fs::is_empty(path, ignored);
}

std::string copy_checksum(const std::string& contents) {
  return fmt::format("{:016x}", stable_hash(contents));
}

/// Whether `file` is the copy that the run of `report` wrote, and has not been edited since.
bool is_recorded_copy(const Value& report, const fs::path& file) {
  if (const Value* const copy = report.find("pipeline_copy"))
    return copy->at_or_null("checksum").is_word(copy_checksum(read_small_file(file)));
  // A report without that key gives only the name, and is younger than its copy.
  const Value* const pipeline = report.find("pipeline");
  if (pipeline == nullptr || pipeline->kind() != Value::Kind::text) return false;
  const bool is_original = is_same_file(pipeline->text(), file) && file.filename() != "pipeline.json" &&
                           find_built_in_pipeline(file.stem().native()) == nullptr;
  std::error_code ignored;
  return !is_original && fs::path(pipeline->text()).filename() == file.filename() &&
         fs::last_write_time(file, ignored) <= fs::last_write_time(file.parent_path() / report_name, ignored);
}

}  // namespace

void require_free_outputs(const Plan& plan, const Job& job, const fs::path& run_folder) {
  const std::string hint = "Use another run folder.";
  const auto is_foreign_record = [&](const char* name) {
    return is_foreign_file(run_folder / name, "sinoflow");
  };
  // One that is whole speaks for the others, which a crash may have damaged.
  const bool has_run_before = std::ranges::any_of(record_names, [&](const char* name) {
    return !start_of_file(run_folder / name).empty() && !is_foreign_record(name);
  });
  for (const char* name : record_names)
    require_free(run_folder / name, !has_run_before && is_foreign_record(name), job, hint);
  for (const TracedStep& step : plan.trace) {
    if (const std::optional<std::string>& name = step.step->saved_as)
      require_free(run_folder / *name, is_foreign_file(run_folder / *name, "sinoflow_format_version"), job,
                   hint);
    if (step.kind != StepKind::exporter) continue;
    const fs::path path = run_folder / step.exporter().describe().name;
    step.exporter().require_free(path, job.inputs().addresses());
    require_free(path, !job.inputs().at(path) && is_foreign_export(step.exporter(), path, has_run_before),
                 job, hint);
  }
  if (const std::optional<fs::path>& path = job.request().monitor_output) {
    const std::string start = start_of_file(*path);
    const bool is_stream = is_same_file(*path, "/dev/stdout") || is_same_file(*path, "/dev/stderr");
    const bool has_timings = start.starts_with("Total   ") || start.starts_with("section,type,");
    require_free(*path, !start.empty() && !has_timings && !is_stream, job,
                 "Give --monitor-output another name.");
  }
}

PipelineCopy::PipelineCopy(const Job& job, const fs::path& run_folder, const Value& earlier)
    : contents_(job.pipeline_copy()) {
  fs::path name = job.text().name.filename();
  if (std::ranges::count(record_names, name) > 0) name = "pipeline.yaml";
  const bool is_original = job.text().origin == PipelineText::Origin::file &&
                           is_same_file(run_folder / name, job.request().pipeline);
  const bool is_earlier_copy = is_original && read_small_file(run_folder / name) == contents_ &&
                               is_recorded_copy(earlier, run_folder / name);
  if (is_original && !is_earlier_copy && job.request().overrides.empty()) return;
  const auto is_free = [&](const fs::path& file) {
    std::error_code ignored;
    return !fs::exists(fs::symlink_status(file, ignored)) || read_small_file(file) == contents_ ||
           (!input_in_the_way(file, job) && is_recorded_copy(earlier, file));
  };
  path_ = run_folder / name;
  for (int number = 2; !is_free(path_); ++number)
    path_ = run_folder / fmt::format("{}-{}{}", name.stem().string(), number, name.extension().string());
}

void PipelineCopy::write() const {
  if (!path_.empty() && read_small_file(path_) != contents_) write_whole_file(path_, contents_);
}

Value PipelineCopy::as_value() const {
  if (path_.empty()) return {};
  return Value::Map{{"name", path_.filename().string()}, {"checksum", copy_checksum(contents_)}};
}

}  // namespace sinoflow::engine
