#include "runtime/pipeline/written_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/core/wording.hpp"
#include "runtime/pipeline/old_forms.hpp"

namespace sinoflow::inline runtime {
namespace {

using Kind = Value::Kind;

/// An id is part of a file's name, which may have 255 bytes.
constexpr std::size_t longest_identifier = 128;

constexpr const char* step_form =
    "Each step starts with '- method: NAME', and 'module_path' lines up below 'method'.";

std::string shortened(const Value& value) {
  constexpr std::size_t longest = 60;
  const std::string text = value.to_yaml();
  const std::size_t cut = text.find(' ', longest);
  return cut == std::string::npos ? text : text.substr(0, cut) + " ...";
}

Error wrong_kind(std::string_view key, const Value& value, std::string_view right, const std::string& hint) {
  return Error(
      fmt::format("{}'{}' is {}, but must be {}", value.where.prefix(), key, shortened(value), right), hint);
}

void check_keys(const Value& step) {
  const std::vector<std::string> keys{"method", "module_path",  "parameters",
                                      "id",     "side_outputs", "save_result"};
  for (const Value::Entry& entry : step.map()) {
    if (std::find(keys.begin(), keys.end(), entry.key) != keys.end()) continue;
    const char* more =
        nearest(entry.key, keys).empty() ? " A parameter is indented below 'parameters:'." : "";
    throw Error(fmt::format("{}a step has no key '{}'", entry.where.prefix(), entry.key),
                suggestion(entry.key, keys) + more);
  }
}

const Value& required_text(const Value& step, std::string_view key) {
  const Value* value = step.find(key);
  if (value == nullptr)
    throw Error(fmt::format("{}this step has no '{}'", step.where.prefix(), key), step_form);
  if (value->kind() != Kind::text) throw wrong_kind(key, *value, "a name", step_form);
  return *value;
}

/// Null where the key is absent.
Value optional_value(const Value& step, std::string_view key) {
  const Value* found = step.find(key);
  if (found != nullptr) return *found;
  Value null;
  null.where = step.where;
  return null;
}

Value optional_map(const Value& step, std::string_view key) {
  Value value = optional_value(step, key);
  if (value.kind() == Kind::map) return value;
  if (!value.is_null() && value != Value(Value::List())) {
    throw wrong_kind(key, value, "a map",
                     "Write each entry as 'name: value' on a line of its own, with no dash.");
  }
  Value empty = Value::Map();
  empty.where = value.where;
  return empty;
}

std::string identifier(std::string_view key, const Value& value) {
  std::string text = value.kind() == Kind::text      ? value.text()
                     : value.kind() == Kind::integer ? value.to_yaml()
                                                     : std::string();
  if (is_identifier(text) && text.size() <= longest_identifier) return text;
  throw wrong_kind(key, value, "a name",
                   fmt::format("Use up to {} letters, digits and '_'.", longest_identifier));
}

Value::Map side_outputs_of(const Value& step) {
  Value::Map side_outputs = optional_map(step, "side_outputs").map();
  std::map<std::string, std::string> owners;
  for (Value::Entry& entry : side_outputs) {
    entry.value = identifier(entry.key, entry.value);
    if (const auto [first, is_new] = owners.emplace(entry.value.text(), entry.key); !is_new) {
      throw Error(fmt::format("{}'{}' and '{}' are both published as '{}'", entry.where.prefix(),
                              first->second, entry.key, first->first),
                  "Give each a name of its own.");
    }
  }
  return side_outputs;
}

WrittenStep written_step(const Value& step, std::size_t number) {
  if (step.kind() != Kind::map) {
    throw Error(fmt::format("{}a step must be a map, but this is {}", step.where.prefix(), shortened(step)),
                step_form);
  }
  refuse_form_of_2023(step);
  check_keys(step);
  const Value& method = required_text(step, "method");
  const Value& module = required_text(step, "module_path");
  const Value id = optional_value(step, "id");
  const Value save_result = optional_value(step, "save_result");
  if (!save_result.is_null() && save_result.kind() != Kind::boolean) {
    throw wrong_kind("save_result", save_result, "true or false", "Write the word without quotes.");
  }
  return {.where = step.where,
          .name = {module.text(), method.text()},
          .method_where = method.where,
          .module_where = module.where,
          .id = id.is_null() ? fmt::format("task_{}", number) : identifier("id", id),
          .id_where = id.where,
          .parameters = optional_map(step, "parameters"),
          .side_outputs = side_outputs_of(step),
          .save_result = save_result};
}

}  // namespace

MethodName loader_name() { return {"httomo.data.hdf.loaders", "standard_tomo"}; }

std::vector<WrittenStep> written_steps(const Value& root) {
  if (root.is_null() || root == Value(Value::List())) {
    throw Error(root.where.prefix() + "the pipeline is empty",
                fmt::format("Start it with the loader: '- method: {}'.", loader_name().method));
  }
  if (root.kind() != Kind::list) {
    if (root.kind() == Kind::map) refuse_form_of_2023(root);
    throw Error(
        fmt::format("{}a pipeline is a list of steps, but this is {}", root.where.prefix(), shortened(root)),
        step_form);
  }
  std::vector<WrittenStep> steps;
  std::map<std::string, Location> places_of_ids;
  for (const Value& value : root.list()) {
    const WrittenStep& step = steps.emplace_back(written_step(value, steps.size()));
    if (const auto [first, is_new] = places_of_ids.emplace(step.id, step.where); !is_new) {
      throw Error(fmt::format("{}the step {} already has the id '{}'", step.id_where.prefix(),
                              first->second.in_words(), step.id),
                  "Give each step an id of its own. Without one, the Nth step after the loader is task_N.");
    }
  }
  return steps;
}

bool is_key_of_step(std::string_view name) {
  return name == "save_result" || name == "id" || name == "side_outputs";
}

bool is_identifier(std::string_view text) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return !text.empty() && text.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace sinoflow::inline runtime
