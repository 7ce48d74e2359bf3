#include "engine/report/brief_value.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <vector>

namespace sinoflow::engine {
namespace {

constexpr std::size_t most_brief_items = 8;

std::string brief_number(double number) {
  const double size = std::abs(number);
  if (size >= 100 && size < 1e5) return fmt::format("{:.7g}", std::round(number * 100) / 100);
  return fmt::format("{:.4g}", number);
}

}  // namespace

std::string in_brief(const Value& value) {
  std::vector<std::string> items;
  switch (value.kind()) {
    case Value::Kind::real: return brief_number(value.real());
    case Value::Kind::map:
      for (const Value::Entry& entry : value.map()) items.push_back(entry.key + ": " + in_brief(entry.value));
      return fmt::format("{{{}}}", fmt::join(items, ", "));
    case Value::Kind::list:
      for (const Value& item : value.list()) {
        if (items.size() == most_brief_items)
          return fmt::format("[{}, ...] ({} in all)", fmt::join(items, ", "), value.list().size());
        items.push_back(in_brief(item));
      }
      return fmt::format("[{}]", fmt::join(items, ", "));
    default: return value.to_yaml();
  }
}

}  // namespace sinoflow::engine
