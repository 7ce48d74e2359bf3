#include "runtime/report/json.hpp"

#include <nlohmann/json.hpp>

namespace sinoflow {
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

std::string compactly(const Json& json, std::size_t levels, const std::string& indent) {
  constexpr std::size_t short_line = 240;
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (levels == 0 || !json.is_structured() || text.size() <= short_line) return text;
  const char closing = text.back();
  text.resize(1);
  for (const auto& item : json.items()) {
    text += (text.size() == 1 ? "\n  " : ",\n  ") + indent;
    if (json.is_object()) text += Json(item.key()).dump() + ": ";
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

}  // namespace sinoflow
