
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "engine/job/scan_name.hpp"
#include "engine/job/shell_word.hpp"
#include "runtime/distributed/launch.hpp"
#include "runtime/host/own_binary.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::cli {
namespace {

using ShellWords = std::vector<std::string>;

/// A compute node's MPI may be larger than this one's, and a resumed run sets some memory aside.
constexpr Bytes headroom_on_node = 64_MiB;
/// srun, its daemon and the shell count against the job's limit too.
constexpr Bytes launcher_bytes = 48_MiB;

std::string shell_line(const ShellWords& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + engine::shell_word(word);
  return line;
}

/// So that it cannot be taken for a flag.
std::string as_argument(const std::filesystem::path& path) {
  return path.string().starts_with('-') ? "./" + path.string() : path.string();
}

std::string in_mebibytes(Bytes size) { return fmt::format("{}M", divide_up(size, 1_MiB)); }

/// The same for each attempt, as --resume needs.
std::string steady_folder_name(const engine::Request& options, const engine::Job& job) {
  return options.output_folder_name.value_or(engine::scan_stem(options.scan) + "_" +
                                             std::filesystem::path(job.text().name).stem().string());
}

/// The limit under which a run finds that much available.
Bytes limit_that_leaves(Bytes budget) {
  Bytes limit = round_up(budget + launcher_bytes, 1_MiB);
  while (limit - memory_margin(limit) < budget + launcher_bytes) limit += 1_MiB;
  return limit;
}

// No text of the user's goes here: sbatch has a quoting of its own, and a line break would end a comment.
std::string requests(const engine::Request& options, const Plan& plan, Bytes budget) {
  std::string text =
      fmt::format("#SBATCH --job-name=sinoflow\n#SBATCH --ntasks={}\n#SBATCH --cpus-per-task={}\n",
                  plan.ranks, plan.workers);
  const Bytes limit = limit_that_leaves(budget);
  // By the core, it holds however the ranks fall on the nodes.
  text += plan.ranks == 1
              ? fmt::format("#SBATCH --mem={}\n", in_mebibytes(limit))
              : fmt::format("#SBATCH --mem-per-cpu={}\n", in_mebibytes(divide_up(limit, plan.workers)));
  if (plan.device_peak > 0) text += "#SBATCH --gpus-per-task=1\n";
  if (plan.scratch_disk > 0 && !options.reslice_dir) {
    text +=
        fmt::format("#SBATCH --tmp={}\n", in_mebibytes(plan.ranks * (plan.scratch_disk + headroom_on_node)));
  }
  return text;
}

std::string remarks(const engine::Request& options, const Plan& plan) {
  std::string text =
      "# The time limit is yours to set, as in 'sbatch --time=1:00:00'; so are the partition and the "
      "account.\n"
      "# If the job is cut off, submit it again: it goes on from what it has finished.\n";
  text += fmt::format("# The results take up to {}.\n", format_size(plan.output_disk));
  if (plan.scratch_disk == 0) return text;
  text += fmt::format("# Each rank needs {} of scratch files{}.\n", format_size(plan.scratch_disk),
                      options.reslice_dir ? " in --reslice-dir" : ", so $TMPDIR must be on a disk");
  if (!options.reslice_dir && plan.ranks > 1)
    text += "# --tmp is for each node, and is enough even if all ranks land on one.\n";
  return text;
}

/// A line for each: the user's, and then those that the plan settles.
std::vector<std::string> flag_lines(const engine::Request& options, const ScriptOptions& script,
                                    const engine::Job& job, const Plan& plan, Bytes budget) {
  const bool takes_least = options.max_memory.kind == engine::MemoryChoice::Kind::least;
  std::vector<ShellWords> settled{{"--threads", std::to_string(plan.workers)},
                                  {"--max-memory", takes_least           ? "least"
                                                   : budget % 1_MiB == 0 ? in_mebibytes(budget)
                                                                         : std::to_string(budget)},
                                  {"--output-folder-name", steady_folder_name(options, job)},
                                  {"--resume"}};
  // The job has not asked for a card, so it must not take one that it finds.
  if (plan.device_peak == 0) settled.insert(settled.begin(), {"--device", "cpu"});

  std::vector<std::string> lines;
  for (const ShellWords& flag : script.run_flags) {
    if (std::ranges::none_of(settled, [&](const ShellWords& own) { return own.front() == flag.front(); }))
      lines.push_back(shell_line(flag));
  }
  if (plan.scratch_disk > 0 && !options.reslice_dir) lines.emplace_back(R"(--reslice-dir "${TMPDIR:-/tmp}")");
  for (const ShellWords& flag : settled) lines.push_back(shell_line(flag));
  return lines;
}

}  // namespace

std::string job_script(const Invocation& invocation, const engine::Job& job, const Plan& plan) {
  const engine::Request& options = invocation.job;
  const ScriptOptions& script = invocation.script;
  if (plan.ranks > 1 && !has_mpi()) {
    throw Error("this build has no MPI, so it could not run that job",
                "Install the package sinoflow-mpi, build where mpicc is on the PATH, or leave --ranks out.");
  }
  const Bytes ample = round_up(plan.peak + headroom_on_node, 1_MiB);
  const bool takes_least = options.max_memory.kind == engine::MemoryChoice::Kind::least;
  const Bytes budget = takes_least ? ample : std::min(plan.budget, ample);

  std::string text = "#!/bin/bash\n" + requests(options, plan, budget) + remarks(options, plan);
  text += fmt::format("\ncd {} || exit\n", engine::shell_word(std::filesystem::current_path()));
  text += fmt::format("srun{} --cpus-per-task={} \\\n  ",
                      plan.ranks > 1 ? " --mpi=pmix --kill-on-bad-exit" : "", plan.workers);
  ShellWords command = invocation.python.launcher;
  if (command.empty()) command.push_back(own_binary().path);
  command.insert(command.end(), {"run", as_argument(options.scan), as_argument(options.pipeline),
                                 as_argument(script.out_dir)});
  text += shell_line(command);
  for (const std::string& line : flag_lines(options, script, job, plan, budget)) text += " \\\n  " + line;
  return text + "\n";
}

}  // namespace sinoflow::cli
