#include "cli/flags/option_kinds.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::cli {

void naming(const std::string& option, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    throw CLI::ValidationError(option, error.what());
  }
}

CLI::Option* add(CLI::App& command, const std::string& names, const std::string& type,
                 const std::string& help, const std::function<void(const std::string&)>& take) {
  const std::string name = names.substr(0, names.find(','));
  const auto take_or_refuse = [name, take](const std::string& word) { naming(name, [&] { take(word); }); };
  // Job scripts often repeat a flag to override it.
  CLI::Option* const option =
      command.add_option_function<std::string>(names, take_or_refuse, help)->type_name(type);
  return name.starts_with("-") ? option->take_last() : option;
}

// CLI11's own conversion would read 010 as octal.
std::size_t whole_number(const std::string& word, std::size_t least, std::size_t most,
                         const std::string& hint) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc() && end == word.data() + word.size() && number >= least && number <= most)
    return number;
  throw Error(fmt::format("'{}' is not a whole number from {} to {}", word, least, most), hint);
}

CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& path,
                      const std::string& help) {
  return add(command, name, "", help, [&path](const std::string& word) {
    if (word.empty()) throw Error("it is empty");
    path = word;
  });
}

engine::MemoryChoice memory_choice(const std::string& word) {
  if (CLI::detail::to_lower(word) == "least") return {engine::MemoryChoice::Kind::least};
  const Bytes bytes = parse_size(word);
  return {bytes == 0 ? engine::MemoryChoice::Kind::available : engine::MemoryChoice::Kind::given, bytes};
}

CLI::Option* add_word(CLI::App& command, const std::string& name, const std::string& help,
                      const std::vector<std::string>& words, const std::function<void(std::size_t)>& take) {
  return add(command, name, CLI::detail::join(words, "|"), help, [=](const std::string& word) {
    const auto found = std::find(words.begin(), words.end(), CLI::detail::to_lower(word));
    if (found == words.end())
      throw Error(fmt::format("'{}' is not supported", word), suggestion(word, words));
    take(found - words.begin());
  });
}

void add_limits(CLI::App& command, engine::MemoryChoice& max_memory, std::optional<std::size_t>& threads) {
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

std::vector<std::string> names_of(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  return names.empty() ? std::vector{option.get_name()} : names;
}

bool is_listed(const CLI::Option& option) {
  return !option.get_group().empty() && !option.get_description().empty();
}

std::size_t words_taken(const CLI::Option& option) {
  return option.get_items_expected_max() > 0 ? option.get_type_size_max() : 0;
}

}  // namespace sinoflow::cli
