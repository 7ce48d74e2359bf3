#include "tests/emulator/card/kernel_symbols.hpp"

#include <cxxabi.h>
#include <link.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <string_view>

#include "runtime/host/own_binary.hpp"
#include "tests/emulator/language/keywords.hpp"

namespace sinoflow::emulator {
namespace {

// The tags of keywords.hpp, as they are mangled.
constexpr std::string_view kernel_tag = "B15emulated_kernel";
constexpr std::string_view shared_tag = "B15emulated_shared";

struct Symbol {
  std::string name;
  std::span<std::byte> memory;
  /// Private names may come again in another source file.
  std::size_t file;
};

template <class T>
std::vector<T> read_table(std::ifstream& file, std::size_t offset, std::size_t bytes) {
  std::vector<T> values(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes));
  return values;
}

std::vector<Symbol> read_tagged_symbols() {
  const auto [path, base] = own_binary();
  std::ifstream program(path, std::ios::binary);
  const auto header = read_table<Elf64_Ehdr>(program, 0, sizeof(Elf64_Ehdr)).front();
  const auto sections = read_table<Elf64_Shdr>(program, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  std::vector<Symbol> tagged;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const auto names =
        read_table<char>(program, sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
    std::size_t file = 0;
    for (const Elf64_Sym& symbol : read_table<Elf64_Sym>(program, section.sh_offset, section.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) ++file;
      const std::string_view name = &names[symbol.st_name];
      const bool is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
      if (!name.starts_with("_Z") || name.find(is_function ? kernel_tag : shared_tag) == name.npos) continue;
      tagged.push_back({std::string(name),
                        {reinterpret_cast<std::byte*>(base + symbol.st_value), symbol.st_size},
                        ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? file : 0});
    }
  }
  return tagged;
}

/// As "convert", without namespaces, tag or parameters.
std::string short_name(const std::string& mangled) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return mangled;
  const std::string_view whole = text.get();
  const std::string_view name = whole.substr(0, whole.find("[abi:emulated_kernel]"));
  return std::string(name.substr(name.find_last_of(": ") + 1));
}

/// See __launch_bounds__. Padding may add a thread or two.
unsigned most_threads_of([[maybe_unused]] const void* kernel) {
  long bound = 0;
#ifdef SINOFLOW_EMULATES_LAUNCH_BOUNDS
  constexpr unsigned char no_op = 0x90;
  const auto* const entry = static_cast<const unsigned char*>(kernel);
  long marks = 0;
  while (entry != nullptr && entry[-1 - marks] == no_op) ++marks;
  bound = marks - least_bound_marks;
#endif
  return bound > 0 && bound < 1024 ? static_cast<unsigned>(bound) : 1024;
}

KernelFacts find_facts(const void* address) {
  static const std::vector<Symbol> symbols = read_tagged_symbols();
  KernelFacts facts{.most_threads = most_threads_of(address)};
  for (const Symbol& kernel : symbols) {
    if (kernel.memory.data() != address) continue;
    facts.name = "the kernel " + short_name(kernel.name);
    // A local variable's symbol holds that of its function.
    const std::string own_prefix = "_ZZ" + kernel.name.substr(2) + "E";
    for (const Symbol& variable : symbols) {
      if (variable.name.find(shared_tag) == std::string::npos) continue;
      if (variable.file != 0 && kernel.file != 0 && variable.file != kernel.file) continue;
      const bool is_own = variable.name.starts_with(own_prefix);
      if (is_own) facts.shared_bytes += variable.memory.size();
      if (is_own || variable.name.find(kernel_tag) == std::string::npos)
        facts.shared_variables.push_back(variable.memory);
    }
    break;
  }
  return facts;
}

}  // namespace

const KernelFacts& facts_of(const void* kernel) {
  static std::map<const void*, KernelFacts> known;
  if (!known.contains(kernel)) known.emplace(kernel, find_facts(kernel));
  return known.at(kernel);
}

}  // namespace sinoflow::emulator
