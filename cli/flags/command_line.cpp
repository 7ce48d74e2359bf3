
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/flags/flags.hpp"
#include "cli/process/this_process.hpp"
#include "runtime/core/version.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::cli {
namespace {

void add_commands(CLI::App& app, Invocation& invocation) {
  const auto command = [&](Command* which, const char* name, const char* summary,
                           const char* example) -> CLI::App& {
    CLI::App& added = *app.add_subcommand(name, summary);
    added.footer(fmt::format("Example:\n  sinoflow {} {}", name, example));
    added.callback([&invocation, which] { invocation.command = which; });
    return added;
  };
  engine::Request& job = invocation.job;

  CLI::App& run =
      command(run_command, "run", "Run a pipeline on a scan.", "scan.nxs standard out --max-memory 4G");
  add_scan_and_pipeline(run, job);
  add_path(run, "OUT_DIR", job.out_dir, "Where the run folder is made.")->required();
  add_job_flags(run, job);

  add_batch_options(command(batch_command, "batch", "Run a pipeline on many scans, one after another.",
                            "standard out scans/*.nxs --max-memory 4G"),
                    invocation.batch, job);

  CLI::App& plan =
      command(plan_command, "plan", "Show the sections, memory and disk of a run, without running it.",
              "scan.nxs pipeline.yaml --max-memory 4G");
  add_scan_and_pipeline(plan, job);
  plan.add_flag("--json", invocation.json, "Print JSON.");
  add_ranks(plan, invocation.processes);
  add_script_flags(plan, run, invocation.script);
  add_job_flags(plan, job);

  CLI::App& check =
      command(check_command, "check", "Look for mistakes in a pipeline.", "pipeline.yaml scan.nxs");
  add_pipeline(check, job);
  add_path(check, "SCAN", job.scan, "A scan to check it against.");

  CLI::App& memory =
      command(memory_check_command, "memory-check",
              "Print the peak memory, in GiB, of a run that spills nothing.", "scan.nxs pipeline.yaml 1");
  add_scan_and_pipeline(memory, job);
  add_count(memory, "NPROCS", invocation.processes, "Processes, each with blocks of its own.", most_threads)
      ->required();

  CLI::App& methods = command(methods_command, "methods", "List the methods, or show one as a step to paste.",
                              "find_center_vo");
  methods.add_option("NAME", invocation.name, "A method, alone or after its module path.")->type_name("");
  add_choice<CatalogueFormat>(methods, "--format",
                              "All methods as a reference page, or as a JSON Schema for editors.",
                              {{"markdown", CatalogueFormat::markdown}, {"schema", CatalogueFormat::schema}},
                              [&invocation](CatalogueFormat format) { invocation.catalogue_format = format; })
      ->excludes("NAME");

  command(pipelines_command, "pipelines", "List the built-in pipelines, or print one to edit.",
          "standard > mine.yaml")
      .add_option("NAME", invocation.name, "One of them.")
      ->type_name("");

  CLI::App& inspect =
      command(inspect_command, "inspect", "Say what a scan holds, and what a run would warn of.", "scan.nxs");
  add_path(inspect, "SCAN", job.scan, "An HDF5 file, a Zarr folder, or a TIFF file or folder.")->required();
  inspect.add_flag("--json", invocation.json, "Print JSON.");

  add_preview_options(command(preview_command, "preview", "Reconstruct one slice, as a PNG.",
                              "scan.nxs --row 500 --centre 1279.5"),
                      job, invocation.look);
  CLI::App& centre =
      command(centre_command, "centre", "Find the rotation axis and its tilt, and draw slices about it.",
              "scan.nxs --out sheet.png");
  add_centre_options(*centre.alias("center"), job, invocation.look);
  centre.add_flag("--json", invocation.json, "Print JSON.");

  add_export_options(
      command(export_command, "export", "Write saved volumes again, as TIFF, OME-Zarr or images.",
              "volume.h5 volume.tif --bits 8 --bin 2"),
      invocation.volumes, job);
  add_export_options(command(stitch_command, "stitch", "Join the volumes of a vertical series.",
                             "top.h5 middle.h5 bottom.h5 whole.h5"),
                     invocation.volumes, job);
  add_convert_options(command(convert_command, "convert", "Copy a scan to another format, chunking or codec.",
                              "scan.nxs scan.zarr --max-memory 1G"),
                      invocation.convert);
  add_moments_options(command(moments_command, "moments",
                              "Reduce arrays along an axis: means, variances, extremes and products.",
                              "flow.zarr u v --out moments.h5"),
                      invocation.moments);

  CLI::App& phantom = command(phantom_command, "phantom", "Write a synthetic scan to try things on.",
                              "scan.nxs --columns 1024");
  add_path(phantom, "SCAN", job.scan, "The NXtomo file to create.")->required();
  invocation.phantom = {.shape = {721, 64, 512}, .axis_offset = 0, .defects = true};
  add_count(phantom, "--angles", invocation.phantom.shape.angles, "Default: 721.", 65536);
  add_count(phantom, "--rows", invocation.phantom.shape.rows, "Default: 64.", 16384);
  add_count(phantom, "--columns", invocation.phantom.shape.columns, "Default: 512.", 16384);

  for (CLI::App* const each : app.get_subcommands({})) {
    if (each->get_option_no_throw("PIPELINE") != nullptr || each == &methods)
      add_plugins(*each, invocation.plugins);
  }
}

std::vector<std::string> command_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

/// A further line for a message.
std::string order_of_arguments(const CLI::App& command) {
  std::string line = "\n  Usage: sinoflow " + command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_positional()) continue;
    const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
    line += option->get_required() ? " " + name : " [" + name + "]";
  }
  return line;
}

/// Names the first word that nothing took, and what may have been meant.
std::string unexpected_word(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::string word = app.remaining(true).front();
  if (word == "help") return "there is no command 'help'";
  if (chosen.empty() && !word.starts_with("-"))
    return fmt::format("there is no command '{}'\n  {}", word, suggestion(word, command_names(app)));
  if (!word.starts_with("-"))
    return fmt::format("'{}' is one argument too many{}", word, order_of_arguments(*chosen.front()));
  std::vector<std::string> candidates;
  for (const CLI::Option* option : (chosen.empty() ? app : *chosen.front()).get_options()) {
    for (const std::string& name : option->get_lnames()) candidates.push_back("--" + name);
  }
  const std::string flag = word.substr(0, word.find('='));
  if (flag == "--centre" || flag == "--center")
    return "only 'preview' has the flag " + flag +
           "\n  Use --set STEP.center=COLUMN, as in --set reconstruct.center=1279.5.";
  const std::string meant = nearest(flag, candidates);
  return fmt::format("there is no flag {}{}", flag, meant.empty() ? "" : "\n  Did you mean " + meant + "?");
}

/// What is missing, and the order in which the command takes its arguments.
std::string missing_word(const CLI::App& app, const CLI::RequiredError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (chosen.empty()) return "a command is required\n  " + suggestion("", command_names(app));
  return error.what() + order_of_arguments(*chosen.front());
}

int usage_error(const CLI::App& app, const std::string& message) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  fmt::print(stderr, "error: {}\n  See 'sinoflow {}--help'.\n", message,
             chosen.empty() ? "" : chosen.front()->get_name() + " ");
  return usage_error_status;
}

/// The answer to `--man-page` or `--complete WORD...`, which only the installer and the shells ask.
std::optional<std::string> answer_to_tools(const CLI::App& app, std::span<const std::string_view> words) {
  const bool wants_page = words.size() == 1 && words[0] == "--man-page";
  if (!wants_page && (words.size() < 2 || words[0] != "--complete")) return std::nullopt;
  return wants_page ? man_page(app) : completions(app, words.subspan(1, words.size() - 2), words.back());
}

}  // namespace

std::variant<Invocation, int> parse_command_line(int count, const char* const* words) {
  CLI::App app("Reconstructs tomography scans inside a memory budget.", "sinoflow");
  app.set_version_flag("--version", std::string(version()), "Print the version and exit");
  app.footer("Example:\n  sinoflow run scan.nxs standard out --max-memory 4G");
  app.require_subcommand(1);
  app.get_formatter()->column_width(32);
  Invocation invocation;
  invocation.job.owner = invocation.convert.streaming.owner = invocation.moments.streaming.owner =
      &this_process();
  invocation.job.monitor_stream = &std::cout;
  add_commands(app, invocation);
  if (const auto answer = answer_to_tools(app, std::vector<std::string_view>(words + 1, words + count))) {
    fmt::print("{}", *answer);
    return std::fflush(stdout) == 0 ? 0 : 1;
  }
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::RequiredError& error) {
    return usage_error(app, app.remaining(true).empty() ? missing_word(app, error) : unexpected_word(app));
  } catch (const CLI::ParseError& error) {
    return usage_error(app, app.remaining(true).empty() ? error.what() : unexpected_word(app));
  }
  return invocation;
}

}  // namespace sinoflow::cli
