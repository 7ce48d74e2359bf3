#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "runtime/core/error.hpp"
#include "runtime/core/version.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow {
namespace {

constexpr std::size_t most_threads = 4096;
constexpr std::size_t largest_count = 1'000'000'000;
constexpr const char* hidden = "";

using Take = std::function<void(const std::string&)>;

/// Turns an Error of `action` into a usage error that names the option.
void naming(const std::string& option, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    throw CLI::ValidationError(option, error.what());
  }
}

/// An option of one word, for `take` to check and keep.
CLI::Option* add(CLI::App& command, const std::string& names, const std::string& type,
                 const std::string& help, const Take& take) {
  const std::string name = names.substr(0, names.find(','));
  const auto take_or_refuse = [name, take](const std::string& word) { naming(name, [&] { take(word); }); };
  // Job scripts often repeat a flag to override it.
  CLI::Option* const option =
      command.add_option_function<std::string>(names, take_or_refuse, help)->type_name(type);
  return name.starts_with("-") ? option->take_last() : option;
}

// CLI11's own conversion would read 010 as octal.
std::size_t whole_number(const std::string& word, std::size_t least, std::size_t most = largest_count,
                         const std::string& mend = {}) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc() && end == word.data() + word.size() && number >= least && number <= most)
    return number;
  throw Error(fmt::format("'{}' is not a whole number from {} to {}", word, least, most), mend);
}

/// Nothing for -1, which stands for the default.
std::optional<std::size_t> number_or_default(const std::string& word, std::size_t most,
                                             const std::string& mend) {
  return word == "-1" ? std::nullopt : std::optional(whole_number(word, 0, most, mend));
}

template <class Count>
CLI::Option* add_count(CLI::App& command, const std::string& name, Count& count, const std::string& help,
                       std::size_t most = largest_count) {
  return add(command, name, "N", help,
             [&count, most](const std::string& word) { count = whole_number(word, 1, most); });
}

CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& path,
                      const std::string& help) {
  return add(command, name, "", help, [&path](const std::string& word) {
    if (word.empty()) throw Error("it is empty");
    path = word;
  });
}

MemoryChoice memory_choice(const std::string& word) {
  if (CLI::detail::to_lower(word) == "least") return {MemoryChoice::Kind::least};
  const Bytes bytes = parse_size(word);
  return {bytes == 0 ? MemoryChoice::Kind::available : MemoryChoice::Kind::given, bytes};
}

/// An option that takes one of some words, in any letter case.
template <class Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& name, const std::string& help,
                        const std::vector<std::pair<std::string, Choice>>& choices,
                        const std::function<void(Choice)>& take) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  return add(command, name, CLI::detail::join(words, "|"), help, [=](const std::string& word) {
    const auto found = std::find(words.begin(), words.end(), CLI::detail::to_lower(word));
    if (found == words.end())
      throw Error(fmt::format("'{}' is not supported", word), suggestion(word, words));
    take(choices[found - words.begin()].second);
  });
}

void add_limits(CLI::App& command, MemoryChoice& max_memory, std::optional<std::size_t>& threads) {
  add(command, "--max-memory", "SIZE",
      "The bound on resident memory, such as 8G, or 'least'. Default: what the job may use.",
      [&max_memory](const std::string& word) { max_memory = memory_choice(word); });
  add_count(command, "--threads", threads, "Default: the cores that the job may use.", most_threads);
}

void add_scratch_folder(CLI::App& command, std::optional<std::filesystem::path>& folder,
                        const std::string& usual) {
  add(command, "--reslice-dir", "DIR", "An existing folder for scratch files. Default: " + usual + ".",
      [&folder](const std::string& word) {
        std::error_code ignored;
        if (!std::filesystem::is_directory(word, ignored))
          throw Error("there is no folder " + word, "Create it first.");
        folder = word;
      });
}

void add_saving_flags(CLI::App& command, JobOptions& job) {
  command.add_flag("--save-all", job.save_all, "Save the result of every step.");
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

void add_monitor_flags(CLI::App& command, JobOptions& job) {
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

void add_httomo_flags(CLI::App& command, JobOptions& job) {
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

void add_streaming_flags(CLI::App& command, StreamingOptions& options) {
  add_limits(command, options.max_memory, options.threads);
  command.add_flag("--overwrite", options.overwrite, "Replace the output, once the new one is whole.");
}

Extent extent_from(std::string word) {
  std::replace(word.begin(), word.end(), 'x', ',');
  Extent extent;
  for (std::string& length : CLI::detail::split(word, ','))
    extent.push_back(whole_number(CLI::detail::trim(length), 1));
  return extent;
}

void add_convert_options(CLI::App& command, ConvertOptions& options) {
  using Codec = Compression::Codec;
  add_path(command, "SCAN", options.input, "An HDF5 file, a Zarr folder, or a TIFF file or folder.")
      ->required();
  add_path(command, "OUT", options.output,
           "Its ending chooses the format: .zarr; .h5, .hdf5, .nxs; .tif, .tiff.")
      ->required();
  add(command, "--chunks", "N,N,N", "The chunks of the arrays of that rank.",
      [&options](const std::string& word) { options.chunks = extent_from(word); });
  add_choice<Codec>(command, "--codec", "The compression.",
                    {{"none", Codec::none},
                     {"gzip", Codec::gzip},
                     {"zstd", Codec::zstd},
                     {"blosc-lz4", Codec::blosc_lz4},
                     {"blosc-zstd", Codec::blosc_zstd}},
                    [&options](Codec codec) { options.codec = codec; });
  add(command, "--level", "N", "Of the compression, from 1 to 9.",
      [&options](const std::string& word) { options.level = static_cast<int>(whole_number(word, 1, 9)); });
  add_choice<int>(command, "--zarr-format", "Default: 3.", {{"2", 2}, {"3", 3}},
                  [&options](int version) { options.zarr_format = version; });
  add(command, "--angles", "FILE", "For a TIFF scan: its angles, in degrees, one on each line.",
      [&options](const std::string& word) { options.angles = word; });
  add_scratch_folder(command, options.reslice_dir, "that of OUT");
  add_streaming_flags(command, options.streaming);
}

void add_moments_options(CLI::App& command, MomentsOptions& options) {
  add_path(command, "STORE", options.store, "A Zarr folder or an HDF5 file.")->required();
  command.add_option("NAME", options.names, "Arrays in it, all of one shape.")->type_name("")->required();
  add_path(command, "--out", options.output, "The HDF5 file to write.")->type_name("FILE")->required();
  add(command, "--axis", "N", "The axis to reduce; -1 is the last. Default: 0.",
      [&options](const std::string& word) {
        const bool from_end = word.starts_with('-');
        options.axis = (from_end ? -1 : 1) * static_cast<int>(whole_number(word.substr(from_end ? 1 : 0), 0));
      });
  add_streaming_flags(command, options.streaming);
}

void add_device_flags(CLI::App& command, DeviceOptions& device) {
  using Kind = DeviceOptions::Kind;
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

void add_job_flags(CLI::App& command, JobOptions& job) {
  add_limits(command, job.max_memory, job.threads);
  add_device_flags(command, job.device);
  add(command, "--output-folder-name,--create-folder", "NAME",
      "The run folder in OUT_DIR. Default: the date and time.", [&job](const std::string& word) {
        if (word.empty()) throw Error("it is empty");
        job.output_folder_name = word;
      });
  command.add_flag("--resume", job.resume, "Go on from what an earlier run has left in that folder.")
      ->needs("--output-folder-name");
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

void add_pipeline(CLI::App& command, JobOptions& job) {
  add_path(command, "PIPELINE", job.pipeline,
           "A pipeline file, as HTTomo takes it, or a built-in one such as standard.")
      ->required();
  command
      .add_option_function<std::vector<std::string>>(
          "--set",
          [&job](const std::vector<std::string>& words) {
            for (const std::string& word : words) naming("--set", [&] { job.overrides.emplace_back(word); });
          },
          "Override a parameter. STEP is an id, or a method's name. May be repeated.")
      ->type_name("STEP.PARAMETER=VALUE")
      ->allow_extra_args(false);
}

void add_scan_and_pipeline(CLI::App& command, JobOptions& job) {
  add_path(command, "SCAN", job.scan,
           "An HDF5 file or a Zarr folder (NXtomo or DXchange), or a TIFF file or folder.")
      ->required();
  add_pipeline(command, job);
}

void add_commands(CLI::App& app, Invocation& invocation) {
  const auto command = [&](Command which, const char* name, const char* summary,
                           const char* example) -> CLI::App& {
    CLI::App& added = *app.add_subcommand(name, summary);
    added.footer(fmt::format("Example:\n  sinoflow {} {}", name, example));
    added.callback([&invocation, which] { invocation.command = which; });
    return added;
  };
  JobOptions& job = invocation.job;

  CLI::App& run =
      command(Command::run, "run", "Run a pipeline on a scan.", "scan.nxs standard out --max-memory 4G");
  add_scan_and_pipeline(run, job);
  add_path(run, "OUT_DIR", job.out_dir, "Where the run folder is made.")->required();
  add_job_flags(run, job);

  CLI::App& plan =
      command(Command::plan, "plan", "Show the sections, memory and disk of a run, without running it.",
              "scan.nxs pipeline.yaml --max-memory 4G");
  add_scan_and_pipeline(plan, job);
  plan.add_flag("--json", invocation.json, "Print JSON.");
  add_count(plan, "--ranks", invocation.processes, "Plan for that many MPI ranks, each with these limits.",
            most_threads);
  add_job_flags(plan, job);

  CLI::App& check =
      command(Command::check, "check", "Look for mistakes in a pipeline.", "pipeline.yaml scan.nxs");
  add_pipeline(check, job);
  add_path(check, "SCAN", job.scan, "A scan to check it against.");

  CLI::App& memory =
      command(Command::memory_check, "memory-check",
              "Print the peak memory, in GiB, of a run that spills nothing.", "scan.nxs pipeline.yaml 1");
  add_scan_and_pipeline(memory, job);
  add_count(memory, "NPROCS", invocation.processes, "Processes, each with blocks of its own.", most_threads)
      ->required();

  CLI::App& methods = command(Command::methods, "methods",
                              "List the methods, or show one as a step to paste.", "find_center_vo");
  methods.add_option("NAME", invocation.name, "A method, alone or after its module path.")->type_name("");
  add_choice<CatalogueFormat>(methods, "--format",
                              "All methods as a reference page, or as a JSON Schema for editors.",
                              {{"markdown", CatalogueFormat::markdown}, {"schema", CatalogueFormat::schema}},
                              [&invocation](CatalogueFormat format) { invocation.catalogue_format = format; })
      ->excludes("NAME");

  command(Command::pipelines, "pipelines", "List the built-in pipelines, or print one to edit.",
          "standard > mine.yaml")
      .add_option("NAME", invocation.name, "One of them.")
      ->type_name("");

  CLI::App& inspect = command(Command::inspect, "inspect",
                              "Say what a scan holds, and what a run would warn of.", "scan.nxs");
  add_path(inspect, "SCAN", job.scan, "An HDF5 file, a Zarr folder, or a TIFF file or folder.")->required();
  inspect.add_flag("--json", invocation.json, "Print JSON.");

  add_convert_options(
      command(Command::convert, "convert", "Copy a scan to another format, chunking or codec.",
              "scan.nxs scan.zarr --max-memory 1G"),
      invocation.convert);
  add_moments_options(command(Command::moments, "moments",
                              "Reduce arrays along an axis: means, variances, extremes and products.",
                              "flow.zarr u v --out moments.h5"),
                      invocation.moments);

  CLI::App& phantom = command(Command::phantom, "phantom", "Write a synthetic scan to try things on.",
                              "scan.nxs --columns 1024");
  add_path(phantom, "SCAN", job.scan, "The NXtomo file to create.")->required();
  invocation.phantom = {.shape = {721, 64, 512}, .axis_offset = 0, .defects = true};
  add_count(phantom, "--angles", invocation.phantom.shape.angles, "Default: 721.", 65536);
  add_count(phantom, "--rows", invocation.phantom.shape.rows, "Default: 64.", 16384);
  add_count(phantom, "--columns", invocation.phantom.shape.columns, "Default: 512.", 16384);
}

/// Names the first word that nothing took, and what may have been meant.
std::string unexpected_word(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::string word = app.remaining(true).front();
  std::vector<std::string> candidates;
  if (chosen.empty() && !word.starts_with("-")) {
    for (const CLI::App* command : app.get_subcommands({})) candidates.push_back(command->get_name());
    return fmt::format("there is no command '{}'\n  {}", word, suggestion(word, candidates));
  }
  if (!word.starts_with("-")) return fmt::format("'{}' is one argument too many", word);
  for (const CLI::Option* option : (chosen.empty() ? app : *chosen.front()).get_options()) {
    for (const std::string& name : option->get_lnames()) candidates.push_back("--" + name);
  }
  const std::string flag = word.substr(0, word.find('='));
  const std::string meant = nearest(flag, candidates);
  return fmt::format("there is no flag {}{}", flag, meant.empty() ? "" : "\n  Did you mean " + meant + "?");
}

int usage_error(const CLI::App& app, const std::string& message) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  fmt::print(stderr, "error: {}\n  See 'sinoflow {}--help'.\n", message,
             chosen.empty() ? "" : chosen.front()->get_name() + " ");
  return usage_error_status;
}

}  // namespace

std::variant<Invocation, int> parse_command_line(int count, const char* const* words) {
  CLI::App app("Reconstructs tomography scans inside a memory budget.", "sinoflow");
  app.set_version_flag("--version", std::string(version()), "Print the version and exit");
  app.require_subcommand(1);
  app.get_formatter()->column_width(32);
  Invocation invocation;
  add_commands(app, invocation);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return usage_error(app, app.remaining(true).empty() ? error.what() : unexpected_word(app));
  }
  return invocation;
}

}  // namespace sinoflow
