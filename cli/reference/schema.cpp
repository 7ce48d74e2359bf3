#include <algorithm>
#include <sstream>

#include "cli/reference/catalogue.hpp"
#include "loaders/frames/options.hpp"
#include "runtime/core/json.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/old_forms.hpp"

namespace sinoflow::cli {
namespace {

using List = Value::List;
using Map = Value::Map;

/// Each parameter then has a line.
constexpr std::size_t schema_levels = 6;

Value defined_as(const std::string& name) { return Map{{"$ref", "#/definitions/" + name}}; }

Value closed_object(Map properties, Value type = "object") {
  return Map{
      {"type", std::move(type)}, {"additionalProperties", false}, {"properties", std::move(properties)}};
}

/// The JSON types that a parameter takes. They are tried on it, so that they cannot differ from the truth.
List types_taken(const Parameter& parameter) {
  const auto takes = [&](const List& samples) { return std::ranges::any_of(samples, parameter.store); };
  List types;
  if (takes({true, false})) types.emplace_back("boolean");
  if (takes({0.5, 1.5})) {
    types.emplace_back("number");
  } else if (takes({0, 1, 2, 3})) {
    types.emplace_back("integer");
  }
  if (takes({"any text"})) types.emplace_back("string");
  for (std::size_t length = 1; length <= 4; ++length) {
    if (!parameter.store(List(length, 1))) continue;
    types.emplace_back("array");
    break;
  }
  if (parameter.store(Value())) types.emplace_back("null");
  return types;
}

/// The words that a parameter of mixed types takes, which the name of its type lists.
List words_allowed(const Parameter& parameter) {
  List words;
  if (parameter.store("any text")) return words;
  std::istringstream type(parameter.type);
  for (std::string word; type >> word;) {
    std::erase_if(word, [](char letter) { return letter == ',' || letter == '\''; });
    if (parameter.store(word)) words.emplace_back(word);
  }
  return words;
}

/// What a step must be once it names this method.
Value method_schema(const MethodEntry& entry) {
  const Declared declared(entry);
  Map properties;
  List required;
  for (const Parameter& parameter : declared.parameters.all()) {
    if (parameter.use != Parameter::Use::refused)
      properties.push_back({parameter.name, parameter_schema(parameter)});
    if (!parameter.old_name.empty()) properties.push_back({parameter.old_name, parameter_schema(parameter)});
    if (parameter.use == Parameter::Use::required && !parameter.usual_reference)
      required.emplace_back(parameter.name);
  }
  Map side_outputs;
  for (const SideOutput& output : entry.about.side_outputs)
    side_outputs.push_back({output.name, defined_as("name")});

  Map parameters =
      closed_object(properties, required.empty() ? Value(List{"object", "null"}) : "object").map();
  Map schema{{"description", entry.about.summary}};
  if (!required.empty()) {
    parameters.push_back({"required", required});
    schema.push_back({"required", List{"parameters"}});
  }
  schema.push_back(
      {"properties", Map{{"parameters", parameters},
                         {"side_outputs", closed_object(side_outputs, List{"object", "null"})}}});
  return schema;
}

/// The loader's parameters nest and have older spellings, so they are offered here, and left to `check`.
Value loader_schema() {
  Map properties;
  for (const Value::Entry& entry : loaders::loader_defaults())
    properties.push_back({entry.key, Map{{"default", entry.value}}});
  const Parameters old = old_loader_parameters();
  for (const Parameter& parameter : old.all())
    properties.push_back({parameter.name, parameter_schema(parameter)});
  return Map{{"description", loader_summary},
             {"properties", Map{{"parameters", Map{{"properties", properties}}}}}};
}

Value condition(Map properties, Value consequence) {
  List keys;
  for (const Value::Entry& entry : properties) keys.emplace_back(entry.key);
  return Map{{"if", Map{{"required", keys}, {"properties", std::move(properties)}}},
             {"then", std::move(consequence)}};
}

Map common_definitions() {
  const Value number = Map{{"type", "number"}};
  Map range = closed_object({{"start", number}, {"stop", number}, {"step", number}}).map();
  range.push_back({"required", List{"start", "stop", "step"}});
  return {{"name", Map{{"type", List{"string", "integer"}}, {"pattern", R"(^\w+$)"}}},
          {"reference", Map{{"type", "string"}, {"pattern", R"(^\$\{\{\w+\.side_outputs\.\w+\}\}$)"}}},
          {"sweep", Map{{"description", "The values of !Sweep, or the range of !SweepRange."},
                        {"anyOf", List{Map{{"type", "array"}, {"minItems", 1}}, range}}}}};
}

}  // namespace

Value parameter_schema(const Parameter& parameter) {
  if (parameter.use == Parameter::Use::no_effect) return Map{{"description", "No effect. " + parameter.help}};
  List forms;
  if (!parameter.choices.empty()) {
    forms.emplace_back(Map{{"enum", parameter.choices}});
  } else {
    Map typed{{"type", types_taken(parameter)}};
    if (parameter.minimum)
      typed.push_back({parameter.minimum_excluded ? "exclusiveMinimum" : "minimum", *parameter.minimum});
    if (parameter.maximum) typed.push_back({"maximum", *parameter.maximum});
    if (!typed.front().value.list().empty()) forms.emplace_back(std::move(typed));
    if (List words = words_allowed(parameter); !words.empty())
      forms.emplace_back(Map{{"enum", std::move(words)}});
  }
  if (parameter.takes_references) forms.push_back(defined_as("reference"));
  forms.push_back(defined_as("sweep"));

  Map schema{
      {"description", parameter.help + (parameter.unit.empty() ? "" : " Unit: " + parameter.unit + ".")}};
  if (parameter.use == Parameter::Use::optional) schema.push_back({"default", parameter.fallback});
  schema.push_back({"anyOf", std::move(forms)});
  return schema;
}

std::string catalogue_as_schema() {
  Map definitions = common_definitions();
  List modules;
  List conditions;
  for (const auto& [module, methods] : catalogue()) {
    const Value::Entry in_module{"module_path", Map{{"const", module}}};
    List names;
    for (const auto& [method, entry] : methods) {
      const MethodName main = entry == nullptr ? MethodName{module, method} : entry->about.names.front();
      const std::string key = main.module + "." + main.method;
      if (main == MethodName{module, method})
        definitions.push_back({key, entry == nullptr ? loader_schema() : method_schema(*entry)});
      conditions.push_back(condition({in_module, {"method", Map{{"const", method}}}}, defined_as(key)));
      names.emplace_back(method);
    }
    conditions.push_back(condition({in_module}, Map{{"properties", Map{{"method", Map{{"enum", names}}}}}}));
    modules.emplace_back(module);
  }

  Map step = closed_object({{"method", Map{{"type", "string"}}},
                            {"module_path", Map{{"enum", modules}}},
                            {"parameters", Map{{"type", List{"object", "null"}}}},
                            {"id", defined_as("name")},
                            {"side_outputs", Map{{"type", List{"object", "null"}}}},
                            {"save_result", Map{{"type", List{"boolean", "null"}}}}})
                 .map();
  step.push_back({"required", List{"method", "module_path"}});
  step.push_back({"allOf", conditions});
  return to_json(Map{{"$schema", "http://json-schema.org/draft-07/schema#"},
                     {"$comment", "Made from the methods' declarations: sinoflow methods --format schema"},
                     {"title", "A sinoflow pipeline"},
                     {"type", "array"},
                     {"minItems", 1},
                     {"items", step},
                     {"definitions", definitions}},
                 schema_levels);
}

}  // namespace sinoflow::cli
