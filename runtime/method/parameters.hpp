#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/core/geometry.hpp"
#include "runtime/core/value.hpp"

namespace sinoflow::inline runtime {

/// A side output, as `${{step.side_outputs.name}}` names it.
struct Reference {
  std::string step;
  std::string name;
};

/// A method that the runtime puts in front of a step, to compute one of its parameters. Its own parameters
/// may have providers in turn.
struct Provider {
  std::string module;
  std::string method;
  std::string side_output;
  /// Parameters of the step that the provider takes too, under the same names.
  std::vector<std::string> passed_on;
  /// A boolean parameter of the step that asks for the provider. Without one, a null value does.
  std::string switched_on_by;
};

/// The declaration of one parameter, tied to the member that receives its value.
struct Parameter {
  enum class Use : std::uint8_t { optional, required, no_effect, refused };

  std::string name;
  /// One sentence. For a refused parameter, what to do instead.
  std::string help;
  /// In words, as in "a number or null".
  std::string type;
  /// The default; for a required parameter, an example.
  Value fallback;
  Use use = Use::optional;
  std::string unit;
  std::optional<double> minimum;
  bool minimum_excluded = false;
  std::optional<double> maximum;
  Value::List choices;
  /// Values that we know of and cannot honour, each with what to do instead.
  std::vector<std::pair<Value, std::string>> refused_values;
  bool takes_references = false;
  /// What an omitted parameter means in a pipeline that has this side output.
  std::optional<Reference> usual_reference;
  /// Not empty where HTTomo takes a reference and we cannot: what to do instead.
  std::string instead_of_reference;
  /// Not empty where older pipelines use another name. That is accepted, with the advice as a warning.
  std::string old_name;
  std::string old_name_advice;
  /// Who computes the value on request.
  std::optional<Provider> provider;
  /// For the path of a file that holds other parameters: reads them, or throws Error. The pipeline takes them
  /// and makes the path null, so the file is read once and the pipeline's copy does without it.
  std::function<Value::Map(const std::string& path)> read_parameters;
  /// Not null for a parameter that can be left out only where such a file gives it.
  Value example;
  /// Stores a value in the member, or returns false for one of the wrong type.
  std::function<bool(const Value&)> store;

  Parameter& in(std::string unit_name) { return with(unit, std::move(unit_name)); }
  // Bounds hold for a number, and for each number in a list.
  Parameter& at_least(double bound) { return with(minimum, bound); }
  Parameter& above(double bound) { return with(minimum_excluded, true).at_least(bound); }
  Parameter& at_most(double bound) { return with(maximum, bound); }
  Parameter& one_of(Value::List values) { return with(choices, std::move(values)); }
  Parameter& but_not(Value value, std::string hint);
  Parameter& required(Value example_value) {
    return with(use, Use::required).with(fallback, std::move(example_value));
  }
  /// The value may be a side output. It is then unknown while planning, when the member has its default:
  /// the method's needs and footprint must not depend on it.
  Parameter& referable(std::optional<Reference> usual = std::nullopt) {
    return with(takes_references, true).with(usual_reference, std::move(usual));
  }
  /// Refuses the usual reference too, which leaving the parameter out would stand for.
  Parameter& unreferable(Reference usual, std::string hint) {
    return with(usual_reference, std::move(usual)).with(instead_of_reference, std::move(hint));
  }
  Parameter& formerly(std::string name_then, std::string advice) {
    return with(old_name, std::move(name_then)).with(old_name_advice, std::move(advice));
  }
  Parameter& computed_when_null(Provider by) { return with(provider, std::move(by)); }
  /// Whatever its value, where the boolean parameter `flag` is true.
  Parameter& computed_when(std::string flag, Provider by);
  Parameter& names_file(std::function<Value::Map(const std::string& path)> reader) {
    return with(read_parameters, std::move(reader));
  }
  Parameter& required_without_file(Value example_value) { return with(example, std::move(example_value)); }

  /// What is allowed, in words: "an integer, at least 1".
  std::string allowed() const;
  /// Checks `value` and stores it. Throws ParameterError.
  void assign(const Value& value) const;

 private:
  template <class Member, class Given>
  Parameter& with(Member& member, Given given) {
    member = std::move(given);
    return *this;
  }
};

/// An `axis` parameter: 0, 1, 2 or `auto`.
struct AxisChoice {
  std::optional<int> number;

  int resolve(Pattern automatic) const { return number.value_or(automatic == Pattern::projection ? 0 : 1); }
};

/// The parameters of one method object. A member's value when it is added is its default.
class Parameters {
 public:
  template <class... Types>
  using OneOf =
      std::variant<std::reference_wrapper<Types>..., std::reference_wrapper<std::optional<Types>>...>;
  /// An optional one also takes null.
  using Member = OneOf<bool, int, std::size_t, double, std::string, AxisChoice, std::vector<double>,
                       std::vector<std::size_t>>;

  Parameter& add(const std::string& name, Member member, const std::string& help);

  /// A parameter of mixed types. `store` returns false for a value that is not `type`.
  Parameter& add_custom(std::string name, std::string type, Value fallback, std::string help,
                        std::function<bool(const Value&)> store);

  /// A parameter that pipelines carry and that changes nothing here. `why` is shown as its help.
  void add_without_effect(std::string name, std::string why);

  /// A parameter that we know of and cannot honour. `hint` says what to do instead.
  void refuse(std::string name, std::string hint);

  const std::deque<Parameter>& all() const { return all_; }
  const Parameter* find(std::string_view name) const;

  /// Throws ParameterError for an unknown name or a wrong value.
  void assign(const std::string& name, const Value& value) const { at(name).assign(value); }
  /// The declaration of `name`. Throws ParameterError where there is none.
  const Parameter& at(const std::string& name) const;

 private:
  std::deque<Parameter> all_;
};

}  // namespace sinoflow::inline runtime
