#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "cli/commands/commands.hpp"
#include "cli/flags/option_kinds.hpp"

namespace sinoflow::cli {

/// What to do; or the exit status, where help, the version or a usage error has been printed.
std::variant<Invocation, int> parse_command_line(int count, const char* const* words);

/// For Python, whose keywords are --set, --ranks and the flags of `run`, `batch` and `export`. Throws Error.
Invocation parse_job_flags(std::vector<std::string> words);

void add_plugins(CLI::App& command, std::vector<std::filesystem::path>& plugins);
void add_ranks(CLI::App& command, std::size_t& ranks);
/// PIPELINE and --set.
void add_pipeline(CLI::App& command, engine::Request& job);
void add_scan_and_pipeline(CLI::App& command, engine::Request& job);
/// The other flags of `run`.
void add_job_flags(CLI::App& command, engine::Request& job);
void add_batch_options(CLI::App& command, engine::BatchOptions& batch, engine::Request& job);
void add_preview_options(CLI::App& command, engine::Request& job, engine::LookOptions& look);
void add_centre_options(CLI::App& command, engine::Request& job, engine::LookOptions& look);
/// Those of `plan` for a job script, which passes on the flags that `run` has.
void add_script_flags(CLI::App& plan, const CLI::App& run, ScriptOptions& script);

/// For `export` and `stitch`.
void add_export_options(CLI::App& command, engine::ExportOptions& options, engine::Request& job);
void add_convert_options(CLI::App& command, engine::ConvertOptions& options);
void add_moments_options(CLI::App& command, engine::MomentsOptions& options);

/// sinoflow(1), in roff.
std::string man_page(const CLI::App& program);

/// What may follow the words `typed` after the program's name, for the scripts in packaging/completions.
///
/// The first line says which paths may: files, folders or none. Each later one has a word, a tab and its
/// meaning. `begun` is the word at the cursor; the shell picks those that fit it.
std::string completions(const CLI::App& program, std::span<const std::string_view> typed,
                        std::string_view begun);

}  // namespace sinoflow::cli
