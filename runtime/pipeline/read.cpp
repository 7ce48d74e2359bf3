#include "runtime/pipeline/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "runtime/core/wording.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/lookup.hpp"
#include "runtime/pipeline/references.hpp"
#include "runtime/pipeline/saving.hpp"
#include "runtime/pipeline/written_step.hpp"
#include "runtime/pipeline/yaml.hpp"

namespace sinoflow::inline runtime {
namespace {

/// Refuses, at any depth, the templates' placeholder and references where none can stand.
void check_placeholders(const std::string& method, const std::string& key, const Value& value,
                        bool may_refer) {
  const auto fault = [&](std::string_view cause, const std::string& hint) {
    return Error(fmt::format("{}{}: '{}' {}", value.where.prefix(), method, key, cause), hint);
  };
  if (value.is_word("REQUIRED"))
    throw fault("is still REQUIRED", "Put a value in place of the template's word.");
  if (!may_refer && resembles_reference(value)) {
    throw fault("cannot hold a reference", "Only a whole parameter of a step after the loader can be one.");
  }
  if (value.kind() == Value::Kind::list) {
    for (const Value& item : value.list()) check_placeholders(method, key, item, false);
  } else if (value.kind() == Value::Kind::map) {
    for (const Value::Entry& entry : value.map()) check_placeholders(method, entry.key, entry.value, false);
  }
}

std::map<std::string, std::string> published_by(const WrittenStep& written,
                                                const std::vector<std::string>& own_names) {
  std::map<std::string, std::string> published;
  for (const Value::Entry& entry : written.side_outputs) {
    if (std::ranges::count(own_names, entry.key) == 0) {
      throw Error(
          fmt::format("{}{} has no side output '{}'", entry.where.prefix(), written.name.method, entry.key),
          suggestion(entry.key, own_names));
    }
    published[entry.key] = entry.value.text();
  }
  return published;
}

/// Puts the parameters that a file holds in place of its path, and of any that were written.
void inline_file(Step& step, const Parameter& parameter) {
  const Argument* given = find_argument(step, parameter.name);
  if (given == nullptr || given->value.is_null()) return;
  const Value path = given->value;
  Value::Map values;
  on_behalf_of(step, [&] { values = parameter.read_parameters(path.text()); });
  values.push_back({parameter.name, Value()});
  for (Value::Entry& entry : values) {
    std::erase_if(step.arguments, [&](const Argument& argument) { return argument.parameter == entry.key; });
    entry.value.where = path.where;
    step.arguments.push_back({entry.key, entry.value});
  }
}

/// Turns written steps into checked ones, in order, so that each can refer to those before it.
class PipelineBuilder {
 public:
  PipelineBuilder(const YamlDocument& document, const Registry& registry, const Dialect& dialect)
      : registry_(registry),
        dialect_(dialect),
        is_json_(document.is_bracketed),
        pipeline_{.warnings = document.warnings} {}

  Pipeline build(std::span<const WrittenStep> steps) && {
    add_loader(steps.front());
    for (std::size_t index = 1; index < steps.size(); ++index) add_step(steps.subspan(index));
    return std::move(pipeline_);
  }

 private:
  void warn(const Location& where, const std::string& message) {
    add_once(pipeline_.warnings, where.prefix() + message);
  }

  void add_loader(const WrittenStep& written) {
    expect_loader(written);
    check_placeholders(written.name.method, "parameters", written.parameters, false);
    published_by(written, {});
    is_saved(written, nullptr);
    pipeline_.loader = written.parameters;
  }

  /// Adds the first of the steps that remain.
  void add_step(std::span<const WrittenStep> remaining) {
    const WrittenStep& written = remaining.front();
    const MethodEntry& entry = look_up_method(written, registry_);
    const Dialect::Expansion expansion = dialect_.expand(written, entry, is_json_, pipeline_);
    // Gathered first, so that any providers come before them all.
    std::vector<Step> steps;
    for (const WrittenStep& step : expansion.steps)
      steps.emplace_back(checked_step(step, entry, remaining)).annotation = expansion.annotation;
    pipeline_.steps.insert(pipeline_.steps.end(), steps.begin(), steps.end());
  }

  Step checked_step(const WrittenStep& written, const MethodEntry& entry,
                    std::span<const WrittenStep> remaining) {
    Step step{.entry = &entry, .name = written.name, .id = written.id, .where = written.where};
    step.published = published_by(written, side_output_names(entry));

    const Declared declared(entry);
    for (const Value::Entry& given : written.parameters.map()) {
      const Parameter& parameter = declaration_of(given, step, declared.parameters);
      if (given.key != parameter.name) accept_old_name(parameter, given, written);
      add_argument(step, parameter, given.value, remaining);
    }
    for (const Parameter& parameter : declared.parameters.all()) {
      if (parameter.read_parameters) inline_file(step, parameter);
    }
    for (const Parameter& parameter : declared.parameters.all()) {
      if (find_argument(step, parameter.name) == nullptr) fill_gap(step, parameter);
    }
    add_providers(pipeline_, step, declared.parameters, registry_);
    instantiate(step);

    if (is_saved(written, &entry)) step.saved_as = result_name(step);
    if (pipeline_.steps.empty() && finds_centre(entry)) {
      warn(step.where, step.name.method + sees_raw_data);
    }
    return step;
  }

  static const Parameter& declaration_of(const Value::Entry& given, const Step& step,
                                         const Parameters& parameters) {
    if (const Parameter* parameter = parameters.find(given.key)) return *parameter;
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters.all()) {
      if (parameter.use != Parameter::Use::refused) names.push_back(parameter.name);
    }
    throw Error(fmt::format("{}{} has no parameter '{}'", given.where.prefix(), step.name.method, given.key),
                is_key_of_step(given.key) ? "It is a key of the step: line it up with 'parameters'."
                                          : suggestion(given.key, names));
  }

  void accept_old_name(const Parameter& parameter, const Value::Entry& given, const WrittenStep& written) {
    const std::string fact =
        fmt::format("{}: '{}' is the old name of '{}'", written.name.method, given.key, parameter.name);
    if (written.parameters.find(parameter.name) != nullptr)
      throw Error(given.where.prefix() + fact + ", which is given too", "Remove one of them.");
    warn(given.where, fact + "; " + parameter.old_name_advice);
  }

  void add_argument(Step& step, const Parameter& parameter, const Value& value,
                    std::span<const WrittenStep> remaining) {
    check_placeholders(step.name.method, parameter.name, value, true);
    Argument& argument = step.arguments.emplace_back(Argument{parameter.name, value});
    const bool has_effect =
        parameter.use == Parameter::Use::optional || parameter.use == Parameter::Use::required;
    on_behalf_of(step, [&] {
      if (has_effect && resembles_reference(value)) {
        argument.link = resolve_reference(parameter, value, pipeline_.steps, remaining);
      } else {
        parameter.assign(value);
      }
    });
  }

  /// For a parameter that was left out.
  void fill_gap(Step& step, const Parameter& parameter) {
    const std::optional<Reference>& usual = parameter.usual_reference;
    if (const std::optional<Link> link = usual ? find_link(*usual, pipeline_.steps) : std::nullopt;
        usual && link) {
      if (!parameter.takes_references) {
        throw Error(fmt::format("{}{}: '{}' is left out, which means {}, but it is needed before the run",
                                step.where.prefix(), step.name.method, parameter.name, to_text(*usual)),
                    parameter.instead_of_reference);
      }
      step.arguments.push_back({parameter.name, to_text(*usual), link});
    } else if (parameter.use == Parameter::Use::required) {
      throw Error(fmt::format("{}{}: the required parameter '{}' is missing", step.where.prefix(),
                              step.name.method, parameter.name),
                  fmt::format("Add it, as in '{}: {}'. {}", parameter.name, parameter.fallback.to_yaml(),
                              parameter.help));
    } else if (usual && parameter.takes_references && !parameter.provider) {
      const std::vector<std::string> unused = fitting_references(parameter, pipeline_.steps);
      if (unused.empty()) return;
      throw Error(
          fmt::format("{}{}: '{}' is left out, so it would be {}, not {}", step.where.prefix(),
                      step.name.method, parameter.name, parameter.fallback.to_yaml(), listed(unused, "or")),
          fmt::format("Add the one that you mean, as in '{}: {}'.", parameter.name, unused.back()));
    }
  }

  /// `entry` is null for the loader.
  bool is_saved(const WrittenStep& written, const MethodEntry* entry) {
    if (written.save_result.is_null()) return entry != nullptr && entry->about.is_reconstruction;
    if (!written.save_result.boolean()) return false;
    if (entry != nullptr && can_be_saved(*entry)) return true;
    warn(written.save_result.where, "save_result has no effect on " + written.name.method);
    return false;
  }

  const Registry& registry_;
  const Dialect& dialect_;
  bool is_json_;
  Pipeline pipeline_;
};

}  // namespace

Pipeline parse_pipeline(YamlDocument document, const Registry& registry, std::span<const Override> overrides,
                        const Dialect& dialect) {
  std::vector<WrittenStep> steps = written_steps(document.root);
  for (const Override& change : overrides) {
    apply_override(change, steps);
    std::ranges::copy(change.value.warnings, std::back_inserter(document.warnings));
  }
  return PipelineBuilder(document, registry, dialect).build(steps);
}

Pipeline parse_pipeline(std::string_view text, const std::string& file_name, const Registry& registry,
                        std::span<const Override> overrides, const Dialect& dialect) try {
  return parse_pipeline(parse_yaml(text, file_name, dialect.tags()), registry, overrides, dialect);
} catch (const Error& error) {
  // Text from a web page has them, and no message could show one.
  const std::size_t space = text.find("\u00A0");
  if (space == std::string_view::npos) throw;
  throw Error(error.what(),
              fmt::format("Line {} has a no-break space, which is no space to YAML. Type it again.",
                          1 + std::ranges::count(text.substr(0, space), '\n')));
}

Pipeline build_pipeline(const Value& steps, const Registry& registry) {
  return parse_pipeline(YamlDocument{.root = steps}, registry, {}, Dialect());
}

}  // namespace sinoflow::inline runtime
