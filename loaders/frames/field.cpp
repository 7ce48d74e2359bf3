#include "loaders/frames/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {

const Value& Field::value() const {
  static const Value absent;
  return is_given() ? *value_ : absent;
}

Field Field::operator[](const std::string& key) const {
  const Value* found = value().find(key);
  return {found, name_.empty() ? key : name_ + "." + key,
          found != nullptr && found->where.line > 0 ? found->where : where_};
}

std::vector<Field> Field::items() const {
  std::vector<Field> fields;
  if (is_null()) return fields;
  if (value().kind() != Value::Kind::list) refuse("a list");
  for (const Value& item : value().list()) {
    fields.push_back({&item, fmt::format("{}[{}]", name_, fields.size()), item.where});
  }
  return fields;
}

void Field::expect_keys(const std::vector<std::string>& keys, const std::string& expected) const {
  if (is_null()) return;
  if (!is_map()) refuse(expected);
  for (const Value::Entry& entry : value().map()) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    const std::string owner = name_.empty() ? "standard_tomo has no parameter"
                                            : fmt::format("standard_tomo's '{}' has no key", name_);
    throw Error(fmt::format("{}{} '{}'", entry.where.prefix(), owner, entry.key),
                suggestion(entry.key, keys));
  }
}

std::optional<std::string> Field::optional_text(const std::string& expected) const {
  if (is_null()) return std::nullopt;
  if (value().kind() != Value::Kind::text || value().text().empty() || is_word("REQUIRED")) refuse(expected);
  return value().text();
}

double Field::number() const {
  if (!value().is_number() || !std::isfinite(value().real())) refuse("a number");
  return value().real();
}

std::int64_t Field::whole_number() const {
  constexpr double largest = 1e15;  // Sums of a few cannot overflow.
  if (!value().is_number() || value().real() != std::floor(value().real())) refuse("a whole number");
  if (std::abs(value().real()) > largest) refuse("of a size that a scan can have");
  return static_cast<std::int64_t>(value().real());
}

std::size_t Field::index() const {
  if (whole_number() < 0) refuse("0 or more");
  return whole_number();
}

std::string Field::subject() const {
  return fmt::format("{}standard_tomo's '{}'", where_.prefix(), name_.empty() ? "parameters" : name_);
}

void Field::refuse(const std::string& expected, const std::string& hint) const {
  throw Error(fmt::format("{} is {}, but must be {}", subject(), is_given() ? value().to_yaml() : "missing",
                          expected),
              hint);
}

}  // namespace sinoflow
