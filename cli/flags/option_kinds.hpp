#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/commands/commands.hpp"

// CLI11's header is slow to compile, so only the sources of this folder include it.
namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace sinoflow::cli {

inline constexpr std::size_t most_threads = 4096;
inline constexpr std::size_t largest_count = 1'000'000'000;

/// Turns an Error of `action` into a usage error that names the option.
void naming(const std::string& option, const std::function<void()>& action);

std::size_t whole_number(const std::string& word, std::size_t least, std::size_t most = largest_count,
                         const std::string& hint = {});
engine::MemoryChoice memory_choice(const std::string& word);

/// An option of one word, for `take` to check and keep.
CLI::Option* add(CLI::App& command, const std::string& names, const std::string& type,
                 const std::string& help, const std::function<void(const std::string&)>& take);

template <class Count>
CLI::Option* add_count(CLI::App& command, const std::string& name, Count& count, const std::string& help,
                       std::size_t most = largest_count) {
  return add(command, name, "N", help,
             [&count, most](const std::string& word) { count = whole_number(word, 1, most); });
}

CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& path,
                      const std::string& help);

/// An option that takes one of some words, in any letter case. `take` gets its place in the list.
CLI::Option* add_word(CLI::App& command, const std::string& name, const std::string& help,
                      const std::vector<std::string>& words, const std::function<void(std::size_t)>& take);

template <class Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& name, const std::string& help,
                        const std::vector<std::pair<std::string, Choice>>& choices,
                        const std::function<void(Choice)>& take) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  return add_word(command, name, help, words, [=](std::size_t place) { take(choices[place].second); });
}

/// --max-memory and --threads.
void add_limits(CLI::App& command, engine::MemoryChoice& max_memory, std::optional<std::size_t>& threads);
/// --reslice-dir, whose help names the `usual` place.
void add_scratch_folder(CLI::App& command, std::optional<std::filesystem::path>& folder,
                        const std::string& usual);

/// With their dashes, the usual one first.
std::vector<std::string> names_of(const CLI::Option& option);
/// Help shows it.
bool is_listed(const CLI::Option& option);
std::size_t words_taken(const CLI::Option& option);

}  // namespace sinoflow::cli
