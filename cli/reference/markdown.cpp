#include <fmt/format.h>

#include "cli/reference/catalogue.hpp"
#include "runtime/core/plain_text.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/lookup.hpp"
#include "runtime/pipeline/references.hpp"

namespace sinoflow::cli {
namespace {

constexpr const char* page_head =
    R"(<!-- Made from the methods' declarations: sinoflow methods --format markdown > docs/methods.md -->
# Methods

A step names its method by `module_path` and `method`. `sinoflow methods NAME` prints one as a step to paste.
Those of `sinoflow` are [our own](own-methods.md). The others keep HTTomo's conventions: [Coming from HTTomo](from-httomo.md) has the differences.

| `module_path` | Methods |
| --- | --- |
)";

std::string as_code(const std::string& text) { return "`" + text + "`"; }

std::string as_cell(const std::string& text) {
  std::string cell;
  for (const char letter : text) cell += letter == '|' ? std::string("\\|") : std::string(1, letter);
  return cell;
}

std::string full_name(const MethodName& name) { return name.module + "." + name.method; }

/// To the section that GitHub makes of the entry's heading.
std::string link_to(const MethodEntry* entry, const std::string& label) {
  if (entry == nullptr) return fmt::format("[{}](formats.md)", as_code(label));
  std::string anchor = full_name(entry->about.names.front());
  std::erase(anchor, '.');
  return fmt::format("[{}](#{})", as_code(label), lowered(anchor));
}

std::string parameter_row(const Parameter& parameter) {
  std::string fallback =
      parameter.use == Parameter::Use::required ? "required" : as_code(parameter.fallback.to_yaml());
  if (parameter.usual_reference && parameter.takes_references)
    fallback =
        fmt::format("{} if there is one, else {}", as_code(to_text(*parameter.usual_reference)), fallback);
  return fmt::format(
      "| {} | {} | {}{} | {} | {} |\n", as_code(parameter.name), as_cell(fallback),
      as_cell(parameter.allowed()), parameter.takes_references ? "; or a reference" : "",
      as_cell(parameter.unit),
      as_cell(parameter.help) +
          (parameter.old_name.empty() ? "" : " Formerly " + as_code(parameter.old_name) + "."));
}

std::string sentence_of(const char* start, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("\n{}: {}.\n", start, listed(items, "and"));
}

std::string method_section(const MethodEntry& entry) {
  const About& about = entry.about;
  std::vector<std::string> other_names;
  for (const MethodName& name : std::span(about.names).subspan(1))
    other_names.push_back(as_code(full_name(name)));
  std::vector<std::string> side_outputs;
  for (const SideOutput& output : about.side_outputs) side_outputs.push_back(as_code(output.name));

  std::string rows;
  std::vector<std::string> without_effect;
  std::vector<std::string> refused;
  const Declared declared(entry);
  for (const Parameter& parameter : declared.parameters.all()) {
    switch (parameter.use) {
      case Parameter::Use::no_effect: without_effect.push_back(as_code(parameter.name)); break;
      case Parameter::Use::refused: refused.push_back(as_code(parameter.name)); break;
      default: rows += parameter_row(parameter);
    }
  }
  if (!rows.empty())
    rows.insert(0, "\n| Parameter | Default | Values | Unit | Meaning |\n| --- | --- | --- | --- | --- |\n");
  return fmt::format("\n## {}\n\n{}{}\n", full_name(about.names.front()), about.summary,
                     about.is_reconstruction ? " Its result is saved by default." : "") +
         sentence_of("Also named", other_names) + rows + sentence_of("Side outputs", side_outputs) +
         sentence_of("Accepted, without effect", without_effect) + sentence_of("Refused", refused);
}

std::string left_out_section() {
  std::string text =
      "\n## Left out\n\nA pipeline with one of these is refused.\n\n| Method | The nearest that there is "
      "|\n| --- | --- |\n";
  for (const auto& [name, nearest, difference] : left_out_methods()) {
    text +=
        fmt::format("| {} | {}, which {} |\n",
                    name.method.empty() ? "The rest of " + as_code(name.module) : as_code(full_name(name)),
                    link_to(Registry::global().find(nearest), nearest.method), difference);
  }
  return text;
}

}  // namespace

std::string catalogue_as_markdown() {
  std::string contents;
  std::string sections;
  for (const auto& [module, methods] : catalogue()) {
    std::string links;
    for (const auto& [method, entry] : methods) {
      links += (links.empty() ? "" : ", ") + link_to(entry, method);
      if (entry != nullptr && entry->about.names.front() == MethodName{module, method})
        sections += method_section(*entry);
    }
    contents += fmt::format("| {} | {} |\n", as_code(module), links);
  }
  return page_head + contents + sections + left_out_section();
}

}  // namespace sinoflow::cli
