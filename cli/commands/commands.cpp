#include "cli/commands/commands.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/process/console.hpp"
#include "engine/engine.hpp"
#include "engine/job/built_in_pipelines.hpp"
#include "engine/report/plan_report.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/json.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::cli {
namespace {

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

std::string centre_in_words(const Value& centre) {
  if (centre.is_number()) return fmt::format("centre {:g}", centre.real());
  return centre.is_null() ? "the middle column as centre" : "its centre from the pipeline's list";
}

}  // namespace

void plan_command(const Invocation& invocation) {
  const ScriptOptions& script = invocation.script;
  const auto [job, device, plan] =
      engine::plan(invocation.job, {.ranks = invocation.processes, .drops_idle_ranks = script.is_wanted});
  print_warnings(device.warnings());
  print_warnings(plan.warnings);
  if (script.is_wanted) return fmt::print("{}", job_script(invocation, *job, plan));
  fmt::print("{}", invocation.json ? to_json(engine::plan_as_value(plan))
                                   : device.description(plan) + "\n" + engine::plan_as_text(plan));
}

void check_command(const Invocation& invocation) {
  const engine::Request& request = invocation.job;
  print_warnings(engine::check(request));
  fmt::print("{} is a valid pipeline{}.\n", request.pipeline.string(),
             request.scan.empty() ? "" : " for " + request.scan.string());
}

void memory_check_command(const Invocation& invocation) {
  Console console;
  const Bytes peak = engine::peak_without_spilling(invocation.job, invocation.processes, console);
  fmt::print("{:.2f}\n", std::ceil(static_cast<double>(peak) / static_cast<double>(1_GiB) * 100) / 100);
}

void preview_command(const Invocation& invocation) {
  Console console;
  const engine::PreviewResult made = engine::preview(invocation.job, invocation.look, console);
  console.say(fmt::format("Row {} of {}, {}. Read {}.", made.row, made.rows,
                          made.output.is_reconstructed
                              ? "with " + centre_in_words(made.centre)
                              : "as a sinogram, since the pipeline reconstructs nothing",
                          counted(made.rows_read, "row")));
  console.say(fmt::format("{} x {} pixels; black is {:.3g} and white is {:.3g}.", made.output.shape.columns,
                          made.output.shape.angles, made.contrast.black, made.contrast.white));
  console.say_written(made.picture);
}

void centre_command(const Invocation& invocation) {
  if (invocation.json)
    return fmt::print("{}",
                      to_json(engine::finding_as_value(engine::centre(invocation.job, invocation.look))));
  Console console;
  const engine::AxisFinding finding = engine::centre(invocation.job, invocation.look, console);
  for (const std::string& warning : finding.warnings) console.warn(warning);
  console.say(engine::finding_as_text(finding));
  console.say_written(finding.sheet);
}

void export_command(const Invocation& invocation) {
  Console console;
  const std::vector<std::filesystem::path> written =
      engine::export_volumes(invocation.volumes, invocation.job, console);
  if (written.size() == 1) return console.say_written(written.front());
  for (std::size_t index = 0; index < written.size(); ++index)
    console.say(
        fmt::format("Wrote {} from {}", written[index].string(), invocation.volumes.volumes[index].string()));
}

void stitch_command(const Invocation& invocation) {
  Console console;
  engine::stitch(invocation.volumes, invocation.job, console);
  console.say_written(invocation.volumes.output);
}

void convert_command(const Invocation& invocation) {
  Console console;
  engine::convert(invocation.convert, console);
  console.say_written(invocation.convert.output);
}

void moments_command(const Invocation& invocation) {
  Console console;
  engine::reduce_moments(invocation.moments, console);
  console.say_written(invocation.moments.output);
}

void pipelines_command(const Invocation& invocation) {
  const std::string& name = invocation.name;
  if (const engine::BuiltInPipeline* const pipeline = engine::find_built_in_pipeline(name))
    return fmt::print("{}", pipeline->text);
  if (!name.empty())
    throw Error(fmt::format("there is no built-in pipeline '{}'", name),
                suggestion(name, engine::built_in_pipeline_names()));
  for (const engine::BuiltInPipeline& pipeline : engine::built_in_pipelines())
    fmt::print("{:<11}{}\n", pipeline.name, pipeline.purpose());
  fmt::print(
      "\n'sinoflow run SCAN NAME OUT_DIR' runs one, and 'sinoflow pipelines NAME' prints it to edit.\n");
}

void phantom_command(const Invocation& invocation) {
  const std::filesystem::path& scan = invocation.job.scan;
  if (std::filesystem::exists(std::filesystem::symlink_status(scan)))
    throw Error(scan.string() + " exists already", "Remove it, or choose another name.");
  loaders::PhantomOptions options = invocation.phantom;
  // Off centre, as a real axis is, so that a centre finder has something to find.
  options.axis_offset = std::floor(static_cast<double>(options.shape.columns) / 32) / 4;
  TemporaryFile file(std::filesystem::absolute(scan).parent_path());
  loaders::write_phantom(file.path(), options);
  file.publish_as(scan);
  fmt::print("Wrote {}: {} projections of {} x {}, with the axis at column {}.\n", scan.string(),
             options.shape.angles, options.shape.rows, options.shape.columns, loaders::phantom_axis(options));
}

}  // namespace sinoflow::cli
