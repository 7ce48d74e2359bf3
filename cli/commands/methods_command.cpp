#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/reference/catalogue.hpp"
#include "engine/engine.hpp"
#include "loaders/loader.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/write.hpp"
#include "runtime/pipeline/written_step.hpp"

namespace sinoflow::cli {
namespace {

void list_methods() {
  for (const auto& [module, methods] : catalogue()) {
    fmt::print("{}\n", module);
    for (const auto& [method, entry] : methods) {
      fmt::print("  {:<29} {}\n", method, entry == nullptr ? loader_summary : entry->about.summary);
    }
  }
  fmt::print("\n'sinoflow methods NAME' shows one, with its parameters.\n");
}

std::string methods_like(const std::string& word, std::vector<std::string> known) {
  const std::string meant = nearest(word, known);
  std::erase_if(known, [&](const std::string& method) {
    return lowered(method).find(lowered(word)) == std::string::npos;
  });
  if (!known.empty() && !word.empty()) return fmt::format("Did you mean {}?", listed(known, "or"));
  return meant.empty() ? "'sinoflow methods' lists them." : fmt::format("Did you mean '{}'?", meant);
}

}  // namespace

void methods_command(const Invocation& invocation) {
  const std::string& name = invocation.name;
  const CatalogueFormat format = invocation.catalogue_format;
  if (format == CatalogueFormat::markdown) return fmt::print("{}", catalogue_as_markdown());
  if (format == CatalogueFormat::schema) return fmt::print("{}", catalogue_as_schema());
  if (name.empty()) return list_methods();
  std::vector<std::string> known;
  std::string text;
  for (const auto& [module, methods] : catalogue()) {
    for (const auto& [method, entry] : methods) {
      const MethodName full{module, method};
      if (std::find(known.begin(), known.end(), method) == known.end()) known.push_back(method);
      if (name != method && name != module + "." + method && name != full.package() + "." + method) continue;
      text += (text.empty() ? "" : "\n") +
              (entry == nullptr ? fmt::format("# {}\n{}", loader_summary,
                                              engine::loader_step(loaders::check_loader(Value::Map{}).map()))
                                : method_to_yaml(*entry, full));
    }
  }
  if (text.empty())
    throw Error(fmt::format("there is no method '{}'", name),
                methods_like(name.substr(name.rfind('.') + 1), known));
  fmt::print("{}", text);
}

}  // namespace sinoflow::cli
