#include "runtime/method/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow::inline runtime {
namespace {

/// How a member's type is named, written and read.
template <class T>
struct Codec;

template <>
struct Codec<bool> {
  static std::string type() { return "true or false"; }
  static Value write(bool member) { return member; }
  static std::optional<bool> read(const Value& value) {
    return value.kind() == Value::Kind::boolean ? std::optional(value.boolean()) : std::nullopt;
  }
};

template <class T>
requires std::same_as<T, int> || std::same_as<T, std::size_t>
struct Codec<T> {
  static std::string type() { return "an integer"; }
  static Value write(T member) { return member; }
  static std::optional<T> read(const Value& value) {
    if (!value.is_number() || value.real() != std::floor(value.real())) return std::nullopt;
    // No size or count needs more, and products of a few such numbers cannot overflow.
    constexpr double largest = std::numeric_limits<int>::max();
    if (value.real() > largest || value.real() < (std::is_signed_v<T> ? -largest : 0)) return std::nullopt;
    return static_cast<T>(value.real());
  }
};

template <>
struct Codec<double> {
  static std::string type() { return "a number"; }
  static Value write(double member) { return member; }
  static std::optional<double> read(const Value& value) {
    return value.is_number() && std::isfinite(value.real()) ? std::optional(value.real()) : std::nullopt;
  }
};

template <>
struct Codec<std::string> {
  static std::string type() { return "text"; }
  static Value write(const std::string& member) { return member; }
  static std::optional<std::string> read(const Value& value) {
    return value.kind() == Value::Kind::text ? std::optional(value.text()) : std::nullopt;
  }
};

template <>
struct Codec<AxisChoice> {
  static std::string type() { return "0, 1, 2 or auto"; }
  static Value write(const AxisChoice& member) {
    return member.number ? Value(*member.number) : Value("auto");
  }
  static std::optional<AxisChoice> read(const Value& value) {
    if (value.is_word("auto")) return AxisChoice{};
    const std::optional<int> number = Codec<int>::read(value);
    return number && *number >= 0 && *number <= 2 ? std::optional(AxisChoice{number}) : std::nullopt;
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static std::string type() { return std::is_integral_v<T> ? "a list of integers" : "a list of numbers"; }
  static Value write(const std::vector<T>& member) { return Value::List(member.begin(), member.end()); }
  static std::optional<std::vector<T>> read(const Value& value) {
    if (value.kind() != Value::Kind::list) return std::nullopt;
    std::vector<T> items;
    for (const Value& item : value.list()) {
      const std::optional<T> number = Codec<T>::read(item);
      if (!number) return std::nullopt;
      items.push_back(*number);
    }
    return items;
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static std::string type() { return Codec<T>::type() + " or null"; }
  static Value write(const std::optional<T>& member) { return member ? Codec<T>::write(*member) : Value(); }
  static std::optional<std::optional<T>> read(const Value& value) {
    std::optional<T> member = Codec<T>::read(value);
    if (!member && !value.is_null()) return std::nullopt;
    return std::optional<std::optional<T>>(std::in_place, std::move(member));
  }
};

bool is_within_bounds(const Parameter& parameter, const Value& value) {
  if (value.kind() == Value::Kind::list) {
    return std::ranges::all_of(value.list(),
                               [&](const Value& item) { return is_within_bounds(parameter, item); });
  }
  if (!value.is_number()) return true;
  const double number = value.real();
  if (parameter.minimum &&
      (parameter.minimum_excluded ? number <= *parameter.minimum : number < *parameter.minimum)) {
    return false;
  }
  return !parameter.maximum || number <= *parameter.maximum;
}

std::vector<std::string> spelt(const Value::List& values) {
  std::vector<std::string> words;
  for (const Value& value : values) words.push_back(value.to_yaml());
  return words;
}

/// A hint for the mistakes that make text of what was meant as something else.
std::string hint_for(const Parameter& parameter, const Value& value) {
  if (value.kind() != Value::Kind::text) return {};
  const std::string& text = value.text();
  if (text.empty() || text.find_first_not_of("0123456789+-.,:eE ") != std::string::npos) {
    const std::string choice = nearest(text, spelt(parameter.choices));
    return choice.empty() ? "" : fmt::format("Did you mean '{}'?", choice);
  }
  return text.find(',') == std::string::npos
             ? "Write a number in decimal, without quotes, spaces, colons or leading zeros."
             : "Write a number with a decimal point, and a list in [ ].";
}

}  // namespace

Parameter& Parameter::computed_when(std::string flag, Provider by) {
  by.switched_on_by = std::move(flag);
  return with(provider, std::move(by));
}

Parameter& Parameter::but_not(Value value, std::string hint) {
  refused_values.emplace_back(std::move(value), std::move(hint));
  return *this;
}

std::string Parameter::allowed() const {
  if (!choices.empty()) return listed(spelt(choices), "or");
  std::string text = type;
  if (minimum) text += fmt::format(", {} {}", minimum_excluded ? "above" : "at least", *minimum);
  if (maximum) text += fmt::format(", at most {}", *maximum);
  return text;
}

void Parameter::assign(const Value& value) const {
  if (use == Use::no_effect) return;
  if (use == Use::refused) throw ParameterError(name, "is not supported", help);
  for (const auto& [refused, hint] : refused_values) {
    if (value == refused)
      throw ParameterError(name, fmt::format("is {}, which is not supported", value.to_yaml()), hint);
  }
  const bool is_choice = choices.empty() || std::find(choices.begin(), choices.end(), value) != choices.end();
  if (is_choice && is_within_bounds(*this, value) && store(value)) return;
  throw ParameterError(name, fmt::format("is {}, but must be {}", value.to_yaml(), allowed()),
                       hint_for(*this, value));
}

Parameter& Parameters::add(const std::string& name, Member member, const std::string& help) {
  const auto add_typed = [&]<class T>(std::reference_wrapper<T> typed) -> Parameter& {
    Parameter& parameter =
        add_custom(name, Codec<T>::type(), Codec<T>::write(typed.get()), help, [typed](const Value& value) {
          std::optional<T> read = Codec<T>::read(value);
          if (read) typed.get() = std::move(*read);
          return read.has_value();
        });
    const bool is_unsigned = std::is_same_v<T, std::size_t> || std::is_same_v<T, std::optional<std::size_t>>;
    return is_unsigned ? parameter.at_least(0) : parameter;
  };
  return std::visit(add_typed, member);
}

Parameter& Parameters::add_custom(std::string name, std::string type, Value fallback, std::string help,
                                  std::function<bool(const Value&)> store) {
  return all_.emplace_back(Parameter{.name = std::move(name),
                                     .help = std::move(help),
                                     .type = std::move(type),
                                     .fallback = std::move(fallback),
                                     .store = std::move(store)});
}

void Parameters::add_without_effect(std::string name, std::string why) {
  all_.push_back({.name = std::move(name), .help = std::move(why), .use = Parameter::Use::no_effect});
}

void Parameters::refuse(std::string name, std::string hint) {
  all_.push_back({.name = std::move(name), .help = std::move(hint), .use = Parameter::Use::refused});
}

const Parameter* Parameters::find(std::string_view name) const {
  for (const Parameter& parameter : all_) {
    if (parameter.name == name || (!name.empty() && parameter.old_name == name)) return &parameter;
  }
  return nullptr;
}

const Parameter& Parameters::at(const std::string& name) const {
  if (const Parameter* parameter = find(name)) return *parameter;
  throw ParameterError(name, "is not one of its parameters");
}

}  // namespace sinoflow::inline runtime
