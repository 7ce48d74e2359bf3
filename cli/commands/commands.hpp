#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/job/job.hpp"
#include "engine/job/request.hpp"
#include "loaders/phantom/phantom.hpp"

namespace sinoflow::cli {

/// What `plan --sbatch` adds to a request.
struct ScriptOptions {
  bool is_wanted = false;
  std::filesystem::path out_dir = ".";
  /// The flags of `run` as the user gave them, each with its values.
  std::vector<std::vector<std::string>> run_flags;
};

enum class CatalogueFormat { list, markdown, schema };

/// What the interpreter adds, where the command runs within one.
struct PythonHost {
  /// Imports the files, and puts their methods in the global registry. Throws Error.
  std::function<void(const std::vector<std::filesystem::path>&)> load_plugins;
  /// The words that start the command so again.
  std::vector<std::string> launcher;
};

struct Invocation;
using Command = void(const Invocation&);

/// A parsed command line.
struct Invocation {
  Command* command = nullptr;
  engine::Request job;
  std::vector<std::filesystem::path> plugins;
  PythonHost python;
  engine::BatchOptions batch;
  /// Of `plan`, `inspect` and `centre`.
  bool json = false;
  /// Of `memory-check` and `plan`.
  std::size_t processes = 1;
  ScriptOptions script;
  /// Of `methods` and `pipelines`. Empty for all.
  std::string name;
  CatalogueFormat catalogue_format = CatalogueFormat::list;
  /// Of `phantom`, which writes `job.scan`.
  loaders::PhantomOptions phantom;
  engine::LookOptions look;
  /// Of `export` and `stitch`.
  engine::ExportOptions volumes;
  engine::ConvertOptions convert;
  engine::MomentsOptions moments;
};

// Each throws Error for what it refuses, and Interrupted after a signal. `run` throws a Fault for both.
void run_command(const Invocation& invocation);
void batch_command(const Invocation& invocation);
void plan_command(const Invocation& invocation);
void check_command(const Invocation& invocation);
void memory_check_command(const Invocation& invocation);
void methods_command(const Invocation& invocation);
void pipelines_command(const Invocation& invocation);
void phantom_command(const Invocation& invocation);
void inspect_command(const Invocation& invocation);
void preview_command(const Invocation& invocation);
void centre_command(const Invocation& invocation);
void export_command(const Invocation& invocation);
void stitch_command(const Invocation& invocation);
void convert_command(const Invocation& invocation);
void moments_command(const Invocation& invocation);

/// A SLURM script that asks for what `plan` needs, and runs the job from the present folder.
/// Throws Error where this build could not run it.
std::string job_script(const Invocation& invocation, const engine::Job& job, const Plan& plan);

/// For a rank whose command line was refused. The others would wait for it without end.
void withdraw_from_run();

}  // namespace sinoflow::cli
