#include "loaders/frames/hierarchy.hpp"

namespace sinoflow::loaders {

std::optional<std::string> StoredArray::text() const {
  if (size() != 1 || !holds_text()) return std::nullopt;
  return plain_attribute(texts().front()).text();
}

std::optional<std::string> StoredArray::attribute_text(const std::string& key) const {
  const Value value = attribute(key);
  return value.kind() == Value::Kind::text ? std::optional(value.text()) : std::nullopt;
}

Value plain_attribute(const Value& stored) {
  if (stored.kind() == Value::Kind::list && stored.list().size() == 1)
    return plain_attribute(stored.list().front());
  if (stored.kind() != Value::Kind::text) return stored;
  std::string text = stored.text();
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

}  // namespace sinoflow::loaders
