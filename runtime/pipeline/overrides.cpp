#include "runtime/pipeline/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "runtime/core/wording.hpp"

namespace sinoflow::inline runtime {
namespace {

WrittenStep& overridden_step(const Override& change, std::span<WrittenStep> steps) {
  if (const auto found = std::ranges::find(steps, change.step, &WrittenStep::id); found != steps.end())
    return *found;
  WrittenStep* namesake = nullptr;
  std::vector<std::string> ids;
  std::vector<std::string> names;
  for (WrittenStep& step : steps) {
    names.push_back(step.name.method);
    if (!step.id.starts_with("task_")) names.push_back(step.id);
    if (step.name.method != change.step) continue;
    namesake = &step;
    ids.push_back(step.id);
  }
  if (ids.size() == 1) return *namesake;
  if (ids.empty()) {
    throw Error(fmt::format("{}: the pipeline has no step '{}'", change.origin, change.step),
                suggestion(change.step, names));
  }
  throw Error(fmt::format("{}: the pipeline has {} more than once", change.origin, change.step),
              fmt::format("Name the step by its id: {}.", listed(ids, "or")));
}

/// `old` with `value` at the end of `keys`. What is no map on the way, such as `auto`, gives way to one.
Value with_entry(const Value& old, std::span<const std::string> keys, const Value& value) {
  if (keys.empty()) return value;
  const bool is_map = old.kind() == Value::Kind::map;
  Value::Map entries = is_map ? old.map() : Value::Map{};
  auto entry = std::ranges::find(entries, keys.front(), &Value::Entry::key);
  if (entry == entries.end()) entry = entries.insert(entry, {keys.front(), Value(), value.where});
  entry->value = with_entry(entry->value, keys.subspan(1), value);
  Value changed = std::move(entries);
  changed.where = is_map ? old.where : value.where;
  if (is_map) changed.tag = old.tag;
  return changed;
}

}  // namespace

Override::Override(const std::string& text, std::span<const YamlTag> tags) {
  const std::size_t equals = text.find('=');
  const std::string path = text.substr(0, equals);
  std::istringstream parts(path);
  std::getline(parts, step, '.');
  for (std::string key; std::getline(parts, key, '.');) keys.push_back(key);
  if (equals == std::string::npos || !is_identifier(step) || keys.empty() || keys.size() > max_yaml_depth ||
      path.ends_with('.') || !std::ranges::all_of(keys, is_identifier)) {
    throw Error(fmt::format("'{}' has not the form STEP.PARAMETER=VALUE", text),
                "For example: --set reconstruct.center=1279.5");
  }
  origin = "--set " + path;
  if (is_key_of_step(keys.front())) {
    throw Error(fmt::format("'{}' is a key of the step, not a parameter", keys.front()),
                "Change it in the pipeline's file. 'sinoflow pipelines NAME' prints a built-in one.");
  }
  // An unset variable in a job script would otherwise pass for null.
  if (text.find_first_not_of(" \t", equals + 1) == std::string::npos)
    throw Error(fmt::format("'{}' has no value", text), "For none, write null.");
  value = parse_yaml(std::string_view(text).substr(equals + 1), origin, tags);
}

void apply_override(const Override& change, std::span<WrittenStep> steps) {
  WrittenStep& step = overridden_step(change, steps);
  step.parameters = with_entry(step.parameters, change.keys, change.value.root);
}

}  // namespace sinoflow::inline runtime
