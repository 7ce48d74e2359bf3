#include <CLI/CLI.hpp>
#include <cmath>

#include "cli/flags/flags.hpp"
#include "engine/sweep/sweep_syntax.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/plain_text.hpp"

namespace sinoflow::cli {
namespace {

constexpr const char* hidden = "";

/// Nothing for -1, which stands for the default.
std::optional<std::size_t> number_or_default(const std::string& word, std::size_t most,
                                             const std::string& hint) {
  return word == "-1" ? std::nullopt : std::optional(whole_number(word, 0, most, hint));
}

void add_saving_flags(CLI::App& command, engine::Request& job) {
  command.add_flag("--save-all", job.save_all, "Save the result of every step that has no side outputs.");
  add(command, "--recon-filename-stem", "STEM", "Call the saved reconstruction STEM.h5.",
      [&job](const std::string& word) { job.recon_filename_stem = word; });
  add(command, "--frames-per-chunk", "N",
      "Slices in a chunk of a saved result; 0 is contiguous. Default: -1, one.",
      [&job](const std::string& word) {
        job.frames_per_chunk = number_or_default(
            word, largest_count,
            "Give the slices in a chunk, 0 for a contiguous result, or -1 for the default.");
      });
  command.add_flag("--compress-intermediate", job.compress_intermediate,
                   "Compress saved results with Blosc.");
  command.add_flag("--save-snapshots", job.save_snapshots,
                   "Save a JPEG of the middle of each section's output.");
}

void add_monitor_flags(CLI::App& command, engine::Request& job) {
  command
      .add_option_function<std::vector<std::string>>(
          "--monitor",
          [&job](const std::vector<std::string>& words) {
            for (const std::string& word : words) {
              if (word != "summary" && word != "bench")
                throw CLI::ValidationError("--monitor", "'" + word + "' is not summary or bench");
              (word == "bench" ? job.monitor_bench : job.monitor_summary) = true;
            }
          },
          "Give timings: totals as text, or each block's as CSV. May be repeated.")
      ->type_name("summary|bench")
      ->allow_extra_args(false);
  add(command, "--monitor-output", "FILE", "Where those go. Default: -, the standard output.",
      [&job](const std::string& word) {
        job.monitor_output = word == "-" ? std::nullopt : std::optional<std::filesystem::path>(word);
      })
      ->needs("--monitor");
}

void add_httomo_flags(CLI::App& command, engine::Request& job) {
  add_choice<bool>(command, "--pipeline-format", "With json, PIPELINE may be the text itself.",
                   {{"yaml", false}, {"json", true}},
                   [&job](bool is_json) { job.pipeline_is_json = is_json; });
  add_choice<bool>(command, "--intermediate-format", "", {{"hdf5", true}}, [](bool) {})->group(hidden);
  add_choice<int>(command, "--bits-sweep-images",
                  "The depth of a sweep's images. Default: 32, floating point.",
                  {{"8", 8}, {"16", 16}, {"32", 32}}, [&job](int bits) { job.bits_sweep_images = bits; });
  // So that job scripts run. No log goes to a server, and the others concern how HTTomo itself is started.
  for (const char* name : {"--syslog-host", "--syslog-port"}) command.add_option(name)->group(hidden);
  for (const char* name : {"--mpi-abort-hook", "--no-standalone"}) command.add_flag(name)->group(hidden);
}

void add_device_flags(CLI::App& command, engine::DeviceOptions& device) {
  using Kind = engine::DeviceOptions::Kind;
  add_choice<Kind>(command, "--device", "Where the methods run. Default: auto, a GPU if there is one.",
                   {{"auto", Kind::automatic}, {"cpu", Kind::cpu}, {"cuda", Kind::cuda}},
                   [&device](Kind kind) { device.kind = kind; });
  add(command, "--gpu-id", "N",
      "The card, counted from 0. Default: -1, the first, or for ranks each in turn.",
      [&device](const std::string& word) {
        device.number =
            number_or_default(word, most_threads, "Count the cards from 0, or give -1 for the first.");
      });
  add(command, "--max-gpu-memory", "SIZE",
      "The bound on the card's memory, or 'least'. Default: what is free.",
      [&device](const std::string& word) { device.max_memory = memory_choice(word); });
}

engine::Shard shard_from(const std::string& word) {
  const std::string hint = "Give I/N, with I counted from 0: three shards are 0/3, 1/3 and 2/3.";
  const std::size_t stroke = word.find('/');
  if (stroke == std::string::npos) throw Error("'" + word + "' has no /", hint);
  const std::size_t count = whole_number(word.substr(stroke + 1), 1, largest_count, hint);
  return {whole_number(word.substr(0, stroke), 0, count - 1, hint), count};
}

/// Takes a flag of `run` out of a batch's help, and says why to whoever gives it.
void refuse_in_batch(CLI::App& command, const std::string& names, const std::string& cause,
                     const std::string& hint) {
  command.remove_option(command.get_option(names.substr(0, names.find(','))));
  add(command, names, "", "", [=](const std::string&) { throw Error(cause, hint); })->group(hidden);
}

/// Those given to `command` that `other` takes too, each with its values.
std::vector<std::vector<std::string>> flags_in_common(const CLI::App& command, const CLI::App& other) {
  std::vector<std::vector<std::string>> flags;
  for (const CLI::Option* option : command.get_options()) {
    if (option->empty() || option->get_lnames().empty()) continue;
    const std::string name = "--" + option->get_lnames().front();
    if (other.get_option_no_throw(name) == nullptr) continue;
    if (option->get_items_expected_max() == 0) {
      if (option->as<bool>()) flags.push_back({name});
      continue;
    }
    for (std::size_t index = 0; index < option->results().size(); ++index) {
      if (index % option->get_type_size_max() == 0) flags.push_back({name});
      flags.back().push_back(option->results()[index]);
    }
  }
  return flags;
}

double real_number(const std::string& word, const std::string& hint) {
  const std::optional<double> number = number_from<double>(word);
  if (!number || !std::isfinite(*number)) throw Error("'" + word + "' is not a number", hint);
  return *number;
}

void add_export_flags(CLI::App& command, engine::ExportOptions& options) {
  add_choice<int>(command, "--bits", "Integers of 8 or 16 bits, or floats. Default: 32, or 16 with --limits.",
                  {{"8", 8}, {"16", 16}, {"32", 32}}, [&options](int bits) { options.bits = bits; });
  command
      .add_option_function<std::pair<std::string, std::string>>(
          "--limits",
          [&options](const std::pair<std::string, std::string>& ends) {
            const std::string hint = "Give the values that become black and white, such as -0.002 0.01.";
            naming("--limits", [&] {
              options.limits = {real_number(ends.first, hint), real_number(ends.second, hint)};
            });
          },
          "The values that become 0 and the largest integer. Default: percentiles of all volumes.")
      ->type_name("LOW HIGH");
  add_count(command, "--bin", options.bin, "Average N x N x N voxels.", 64);
  command.add_flag("--overwrite", options.overwrite,
                   "Replace the output; a local one, once the new one is whole.");
}

void add_watch(CLI::App& command, engine::BatchOptions& batch) {
  add_path(command, "--watch", batch.watched,
           "In place of SCAN: take up each scan in this folder once it is whole.")
      ->type_name("FOLDER");
}

void add_overrides(CLI::App& command, engine::Request& job) {
  command
      .add_option_function<std::vector<std::string>>(
          "--set",
          [&job](const std::vector<std::string>& words) {
            for (const std::string& word : words)
              naming("--set", [&] { job.overrides.emplace_back(word, engine::sweep_tags); });
          },
          "Override a parameter. STEP is an id, or a method's name. May be repeated.")
      ->type_name("STEP.PARAMETER=VALUE")
      ->allow_extra_args(false);
}

void add_look_options(CLI::App& command, engine::Request& job, engine::LookOptions& look,
                      const std::string& pipeline_help) {
  job.pipeline = "standard";
  add_scan_and_pipeline(command, job);
  command.get_option("PIPELINE")->required(false)->description(pipeline_help);
  add_path(command, "--out", look.output,
           "The PNG to write. Default: SCAN-" + command.get_name() + ".png, here.")
      ->type_name("FILE");
  add_limits(command, job.max_memory, job.threads);
}

}  // namespace

void add_script_flags(CLI::App& plan, const CLI::App& run, ScriptOptions& script) {
  const auto take = [&] {
    script.is_wanted = true;
    script.run_flags = flags_in_common(plan, run);
  };
  plan.add_flag_callback("--sbatch", take, "Print a SLURM job script for this run.")->excludes("--json");
  add_path(plan, "--out-dir", script.out_dir, "The script's OUT_DIR. Default: the present folder.")
      ->type_name("DIR")
      ->needs("--sbatch");
}

void add_job_flags(CLI::App& command, engine::Request& job) {
  add_limits(command, job.max_memory, job.threads);
  add_device_flags(command, job.device);
  add(command, "--output-folder-name,--create-folder", "NAME",
      "The run folder in OUT_DIR. Default: the date and time.", [&job](const std::string& word) {
        if (word.empty()) throw Error("it is empty");
        job.output_folder_name = word;
      });
  command.add_flag("--resume", job.resume, "Go on from what an earlier run has left in that folder.")
      ->needs("--output-folder-name");
  command.add_flag("--series", job.series,
                   "Make a volume of each half turn or turn, with one axis and one grey scale.");
  command.add_flag("--follow", job.follow, "Start on a scan that is still being written.");
  add(command, "--timeout", "SECONDS",
      "With --follow, how long the writer may pause. Default: a minute, or ten times its longest pause.",
      [&job](const std::string& word) {
        job.timeout_seconds = real_number(word, "Give seconds, such as 300.");
        if (*job.timeout_seconds <= 0) throw Error("it must be above 0");
      });
  add_scratch_folder(command, job.reslice_dir, "the run folder");
  add_saving_flags(command, job);
  command
      .add_option_function<std::pair<std::string, std::string>>(
          "--continuous-scan-subset",
          [&job](const std::pair<std::string, std::string>& ends) {
            naming("--continuous-scan-subset", [&] {
              const std::size_t start = whole_number(ends.first, 0);
              job.continuous_scan_subset = Range{start, whole_number(ends.second, start + 1)};
            });
          },
          "Load only the stored frames from START up to STOP.")
      ->type_name("START STOP");
  add_count(command, "--max-cpu-slices", job.max_slices,
            "The most slices that a method gets at once. Default: 64.");
  add_monitor_flags(command, job);
  add_httomo_flags(command, job);
}

void add_pipeline(CLI::App& command, engine::Request& job) {
  add_path(command, "PIPELINE", job.pipeline,
           "A pipeline file, as HTTomo takes it, or a built-in one such as standard.")
      ->required();
  add_overrides(command, job);
}

void add_plugins(CLI::App& command, std::vector<std::filesystem::path>& plugins) {
  command
      .add_option_function<std::vector<std::string>>(
          "--plugin",
          [&plugins](const std::vector<std::string>& words) { plugins.assign(words.begin(), words.end()); },
          "A Python file with methods of your own. May be repeated.")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void add_ranks(CLI::App& command, std::size_t& ranks) {
  add_count(command, "--ranks", ranks, "Plan for that many MPI ranks, each with these limits.", most_threads);
}

Invocation parse_job_flags(std::vector<std::string> words) {
  Invocation invocation;
  if (words.empty()) return invocation;
  CLI::App command;
  add_overrides(command, invocation.job);
  add_job_flags(command, invocation.job);
  add_ranks(command, invocation.processes);
  add_export_flags(command, invocation.volumes);
  add_watch(command, invocation.batch);
  command.get_option("--resume")->remove_needs(command.get_option("--output-folder-name"));
  std::ranges::reverse(words);  // As CLI11 takes them.
  try {
    command.parse(words);
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  return invocation;
}

void add_scan_and_pipeline(CLI::App& command, engine::Request& job) {
  add_path(command, "SCAN", job.scan,
           "An HDF5 file or a Zarr folder (NXtomo or DXchange), or a TIFF file or folder.")
      ->required();
  add_pipeline(command, job);
}

void add_preview_options(CLI::App& command, engine::Request& job, engine::LookOptions& look) {
  add(command, "--row", "N", "The detector's row, counted from 0. Default: the middle one.",
      [&look](const std::string& word) { look.row = whole_number(word, 0); });
  add(command, "--centre,--center", "X", "The column of the axis. Default: what the pipeline says or finds.",
      [&look](const std::string& word) {
        look.centre = real_number(word, "Give the column of the axis, such as 1279.5.");
      });
  add_look_options(command, job, look, "A pipeline file, or a built-in one. Default: standard.");
}

void add_centre_options(CLI::App& command, engine::Request& job, engine::LookOptions& look) {
  add_look_options(command, job, look, "A pipeline whose loader says how to read the scan.");
}

void add_batch_options(CLI::App& command, engine::BatchOptions& batch, engine::Request& job) {
  add_pipeline(command, job);
  add_path(command, "OUT_DIR", job.out_dir, "Where a folder is made for each scan.")->required();
  command
      .add_option_function<std::vector<std::string>>(
          "SCAN",
          [&batch](const std::vector<std::string>& words) {
            if (std::ranges::count(words, "") > 0) throw CLI::ValidationError("SCAN", "it is empty");
            batch.scans.assign(words.begin(), words.end());
          },
          "The scans. Finished ones are skipped, and unfinished ones resumed.")
      ->type_name("");
  add_watch(command, batch);
  command.get_option("--watch")->excludes("SCAN");
  add(command, "--shard", "I/N",
      "Take every Nth scan from the Ith, counted from 0. Default: by the SLURM array.",
      [&batch](const std::string& word) { batch.shard = shard_from(word); });
  add_job_flags(command, job);
  refuse_in_batch(command, "--output-folder-name,--create-folder", "a batch names each folder after its scan",
                  "Put the name in OUT_DIR.");
  refuse_in_batch(command, "--monitor-output", "each scan's timings would replace those of the last",
                  "Leave it out, and they go to the standard output.");
  command.get_option("--resume")->description("A batch always does.");
  command.get_option("--timeout")
      ->description("With --watch, end once nothing has come for so long. Default: never.");
  for (const char* name : {"--series", "--follow"}) command.get_option(name)->group(hidden);
  command.parse_complete_callback([&batch] {
    if (batch.scans.empty() && batch.watched.empty()) throw CLI::RequiredError("SCAN");
  });
}

void add_export_options(CLI::App& command, engine::ExportOptions& options, engine::Request& job) {
  command
      .add_option_function<std::vector<std::string>>(
          "VOLUME",
          [&options](const std::vector<std::string>& words) {
            if (std::ranges::count(words, "") > 0) throw CLI::ValidationError("VOLUME", "it is empty");
            if (words.size() < 2) throw CLI::RequiredError("OUT, after the volumes,");
            options.volumes.assign(words.begin(), words.end() - 1);
            options.output = words.back();
          },
          "Saved volumes, and last OUT. Its ending chooses the format: .tif, .zarr, .h5, or else a folder of "
          "images.")
      ->type_name("")
      ->required();
  add_export_flags(command, options);
  add_limits(command, job.max_memory, job.threads);
  add_device_flags(command, job.device);
  command.add_flag("--resume", job.resume, "Go on from where the same command was stopped.");
}

}  // namespace sinoflow::cli
