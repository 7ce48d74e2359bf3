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

}  // namespace

std::string to_json(const Value& value) {
  return converted(value).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sinoflow
