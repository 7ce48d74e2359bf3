#include "runtime/method/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/error.hpp"
#include "runtime/core/wording.hpp"

namespace sinoflow {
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
    return std::all_of(value.list().begin(), value.list().end(),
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
  if (text.empty() || text.find_first_not_of("0123456789+-.,eE ") != std::string::npos) {
    const std::string choice = nearest(text, spelt(parameter.choices));
    return choice.empty() ? "" : fmt::format("Did you mean '{}'?", choice);
  }
  return text.find(',') == std::string::npos ? "Write a number without quotes, spaces or leading zeros."
                                             : "Write a number with a decimal point, and a list in [ ].";
}

}  // namespace

Parameter& Parameter::in(std::string unit_name) {
  unit = std::move(unit_name);
  return *this;
}

Parameter& Parameter::at_least(double bound) {
  minimum = bound;
  return *this;
}

Parameter& Parameter::above(double bound) {
  minimum_excluded = true;
  return at_least(bound);
}

Parameter& Parameter::at_most(double bound) {
  maximum = bound;
  return *this;
}

Parameter& Parameter::one_of(Value::List values) {
  choices = std::move(values);
  return *this;
}

Parameter& Parameter::but_not(Value value, std::string hint) {
  refused_values.emplace_back(std::move(value), std::move(hint));
  return *this;
}

Parameter& Parameter::required(Value example_value) {
  use = Use::required;
  fallback = std::move(example_value);
  return *this;
}

Parameter& Parameter::referable(std::optional<Reference> usual) {
  takes_references = true;
  usual_reference = std::move(usual);
  return *this;
}

Parameter& Parameter::unreferable(Reference usual, std::string hint) {
  usual_reference = std::move(usual);
  instead_of_reference = std::move(hint);
  return *this;
}

Parameter& Parameter::formerly(std::string name_then, std::string advice) {
  old_name = std::move(name_then);
  old_name_advice = std::move(advice);
  return *this;
}

Parameter& Parameter::computed_when_null(Provider by) {
  provider = std::move(by);
  return *this;
}

Parameter& Parameter::names_file(std::function<Value::Map(const std::string& path)> reader) {
  read_parameters = std::move(reader);
  return *this;
}

Parameter& Parameter::required_without_file(Value example_value) {
  example = std::move(example_value);
  return *this;
}

Parameter& Parameter::computed_when(std::string flag, Provider by) {
  by.switched_on_by = std::move(flag);
  provider = std::move(by);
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

template <class T>
Parameter& Parameters::add(const std::string& name, T& member, const std::string& help) {
  Parameter& parameter =
      add_custom(name, Codec<T>::type(), Codec<T>::write(member), help, [&member](const Value& value) {
        std::optional<T> read = Codec<T>::read(value);
        if (read) member = std::move(*read);
        return read.has_value();
      });
  if (std::is_same_v<T, std::size_t> || std::is_same_v<T, std::optional<std::size_t>>) parameter.at_least(0);
  return parameter;
}

template Parameter& Parameters::add(const std::string&, bool&, const std::string&);
template Parameter& Parameters::add(const std::string&, int&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::size_t&, const std::string&);
template Parameter& Parameters::add(const std::string&, double&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::string&, const std::string&);
template Parameter& Parameters::add(const std::string&, AxisChoice&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::vector<double>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::vector<std::size_t>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<bool>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<int>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<std::size_t>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<double>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<std::string>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<AxisChoice>&, const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<std::vector<double>>&,
                                    const std::string&);
template Parameter& Parameters::add(const std::string&, std::optional<std::vector<std::size_t>>&,
                                    const std::string&);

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

void Parameters::assign(const std::string& name, const Value& value) const { at(name).assign(value); }

}  // namespace sinoflow
