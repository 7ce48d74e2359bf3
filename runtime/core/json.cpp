#include "runtime/core/json.hpp"

#include <nlohmann/json.hpp>

namespace sinoflow::inline runtime {
namespace {

using Json = nlohmann::ordered_json;

Json converted(const Value& value) {
  Json json;
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: json = value.boolean(); break;
    case Value::Kind::integer: json = value.integer(); break;
    case Value::Kind::real: json = value.real(); break;
    case Value::Kind::text: json = value.text(); break;
    case Value::Kind::list:
      json = Json::array();
      for (const Value& item : value.list()) json.push_back(converted(item));
      break;
    case Value::Kind::map:
      json = Json::object();
      for (const Value::Entry& entry : value.map()) json[entry.key] = converted(entry.value);
      break;
  }
  return json;
}

Value as_value(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return {};
  if (json.is_array()) {
    Value::List list;
    for (const Json& item : json) list.push_back(as_value(item));
    return list;
  }
  Value::Map map;
  for (const auto& item : json.items()) map.push_back({item.key(), as_value(item.value())});
  return map;
}

std::string compactly(const Json& json, std::size_t levels, const std::string& indent) {
  constexpr std::size_t short_line = 240;
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (levels == 0 || !json.is_structured() || text.size() <= short_line) return text;
  const char closing = text.back();
  text.resize(1);
  for (const auto& item : json.items()) {
    text += (text.size() == 1 ? "\n  " : ",\n  ") + indent;
    if (json.is_object()) text += compactly(item.key(), 0, "") + ": ";
    text += compactly(item.value(), levels - 1, indent + "  ");
  }
  return text + "\n" + indent + closing;
}

}  // namespace

std::string to_json(const Value& value, std::size_t levels) {
  return compactly(converted(value), levels, "") + "\n";
}

std::string to_json(const Value& value) {
  return converted(value).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<Value> from_json(std::string_view text) {
  constexpr int deepest = 64;
  bool is_too_deep = false;
  const auto keeps = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    is_too_deep = is_too_deep || depth > deepest;
    return !is_too_deep;
  };
  const Json json = Json::parse(text, keeps, false);
  return json.is_discarded() || is_too_deep ? std::nullopt : std::optional(as_value(json));
}

}  // namespace sinoflow::inline runtime
