#include "engine/sweep/sweep_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/sweep/sweep.hpp"
#include "runtime/core/value.hpp"
#include "runtime/pipeline/declared.hpp"
#include "runtime/pipeline/yaml.hpp"

namespace sinoflow::engine {
namespace {

/// Each value is a step with a plan of its own, and an image for someone to look at.
constexpr std::size_t max_sweep_values = 500;

bool is_untagged_sweep(const Parameter& parameter, const Value& value) {
  const bool is_range =
      value.find("start") != nullptr && value.find("stop") != nullptr && value.find("step") != nullptr;
  const bool is_list = value.kind() == Value::Kind::list && !value.list().empty();
  if (!parameter.store || !(is_range || is_list) || parameter.store(value)) return false;
  return is_range || parameter.store(value.list().front());
}

void check_value_count(double count, const Location& where) {
  if (count < 1) {
    throw Error(where.prefix() + "this sweep has no values",
                "List at least one. A range goes from start by step, and ends before stop.");
  }
  if (count > max_sweep_values) {
    throw Error(fmt::format("{}this sweep has {:g} values, but the most is {}", where.prefix(), count,
                            max_sweep_values),
                "Sweep in larger steps, and then finely round the best value.");
  }
}

/// The step is copied for each value, outside the budget, so the limit on a pipeline's size counts the
/// copies.
void check_copies(std::size_t copies, std::size_t values_in_each, const Location& where) {
  if (copies * values_in_each <= max_yaml_values) return;
  throw Error(
      fmt::format("{}this sweep repeats a step of {} values {} times, but a pipeline may have {} in all",
                  where.prefix(), values_in_each, copies, max_yaml_values),
      "Sweep fewer values, or shorten the step's lists.");
}

const Value& range_entry(const Value& range, std::string_view key) {
  const Value* const entry = range.find(key);
  if (entry == nullptr || range.map().size() != 3 || !entry->is_number() ||
      !(std::abs(entry->real()) < 1e15)) {
    throw Error(range.where.prefix() + "a sweep's range takes just the numbers start, stop and step",
                "For example: !SweepRange {start: 1100, stop: 1300, step: 25}");
  }
  return *entry;
}

/// Without the error of binary fractions, so that three steps of 0.1 are 0.3, and -0.3 and those are 0.
double tidied(double value, double scale) {
  const int decimals = std::max(0, 12 - static_cast<int>(std::floor(std::log10(scale))));
  const std::string text = fmt::format("{:.{}f}", value, decimals);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value + 0.0;
}

Value::List values_in_range(const Value& range) {
  const Value& start = range_entry(range, "start");
  const Value& step = range_entry(range, "step");
  const double distance = range_entry(range, "stop").real() - start.real();
  if (step.real() == 0) throw Error(step.where.prefix() + "a sweep's step cannot be 0");
  // A stop that is met but for rounding is left out too.
  const double count = std::ceil(distance / step.real() - 1e-9);
  check_value_count(count, range.where);

  const bool are_integers = start.kind() == Value::Kind::integer && step.kind() == Value::Kind::integer;
  Value::List values;
  for (int index = 0; index < static_cast<int>(count); ++index) {
    values.push_back(are_integers ? Value(start.integer() + index * step.integer())
                                  : Value(tidied(start.real() + index * step.real(),
                                                 std::abs(start.real()) + std::abs(distance))));
    values.back().where = range.where;
  }
  return values;
}

Value::List values_of_sweep(const Value& sweep) {
  if (sweep.kind() == Value::Kind::map) return values_in_range(sweep);
  check_value_count(static_cast<double>(sweep.list().size()), sweep.where);
  return sweep.list();
}

void check_sweepable(const WrittenStep& written, const MethodEntry& entry, const Parameter& parameter,
                     const Location& where) {
  const auto refusal = [&](const std::string& cause, const std::string& hint) {
    return Error(fmt::format("{}{}: '{}' cannot be swept, since {}", where.prefix(), written.name.method,
                             parameter.name, cause),
                 hint);
  };
  if (!entry.about.side_outputs.empty())
    throw refusal("the method has side outputs", "Sweep the parameter of a later step that takes them.");
  if (only_serves_export(entry))
    throw refusal("a sweep leaves this step out", "A sweep writes images of its own.");
  if (parameter.use == Parameter::Use::no_effect) throw refusal("it has no effect", parameter.help);
}

/// Refuses the tags at any depth of `value`.
void expect_no_sweep(const Value& value) {
  if (value.tag != nullptr) {
    throw Error(value.where.prefix() + "a sweep cannot stand here",
                "Only a whole parameter of a step after the loader can be swept.");
  }
  if (value.kind() == Value::Kind::list) {
    for (const Value& item : value.list()) expect_no_sweep(item);
  } else if (value.kind() == Value::Kind::map) {
    for (const Value::Entry& entry : value.map()) expect_no_sweep(entry.value);
  }
}

void expect_first_sweep(const Sweep* earlier, const Location& where) {
  if (earlier == nullptr) return;
  throw Error(fmt::format("{}there are two sweeps, here and of '{}' {}, but only one parameter can be swept",
                          where.prefix(), earlier->parameter, earlier->where.in_words()),
              "Give a single value for one of them.");
}

class SweepDialect : public Dialect {
 public:
  std::span<const YamlTag> tags() const override { return sweep_tags; }

  Expansion expand(const WrittenStep& written, const MethodEntry& entry, bool is_json,
                   const Pipeline& before) const override {
    const Declared declared(entry);
    std::shared_ptr<const Sweep> sweep;
    std::vector<WrittenStep> steps;
    Value::Map given = written.parameters.map();
    for (Value::Entry& swept : given) {
      const Parameter* const parameter = declared.parameters.find(swept.key);
      if (parameter == nullptr) continue;  // It is refused with the rest of the step.
      if (swept.value.tag == nullptr && !(is_json && is_untagged_sweep(*parameter, swept.value))) {
        expect_no_sweep(swept.value);
        continue;
      }
      const Location where = swept.value.where;
      expect_first_sweep(sweep ? sweep.get() : sweep_of(before), where);
      check_sweepable(written, entry, *parameter, where);
      sweep = std::make_shared<const Sweep>(Sweep{parameter->name, values_of_sweep(swept.value), where});
      check_copies(sweep->values.size(), values_within(written.parameters) - values_within(swept.value),
                   where);
      for (const Value& value : sweep->values) {
        expect_no_sweep(value);
        swept.value = value;
        steps.emplace_back(written).parameters = given;
      }
    }
    if (!sweep) return {{written}};
    return {std::move(steps), sweep};
  }
};

}  // namespace

Pipeline parse_with_sweep(std::string_view text, const std::string& file_name, const Registry& registry,
                          std::span<const Override> overrides) {
  Pipeline pipeline = parse_pipeline(text, file_name, registry, overrides, SweepDialect());
  expect_no_sweep(pipeline.loader);
  return pipeline;
}

Pipeline parse_with_sweep(YamlDocument document, const Registry& registry,
                          std::span<const Override> overrides) {
  Pipeline pipeline = parse_pipeline(std::move(document), registry, overrides, SweepDialect());
  expect_no_sweep(pipeline.loader);
  return pipeline;
}

Pipeline with_sweep_as_written(Pipeline pipeline) {
  for (std::size_t index = pipeline.steps.size(); index-- > 0;) {
    Step& step = pipeline.steps[index];
    const Sweep* const sweep = sweep_of(step);
    if (sweep == nullptr) continue;
    if (index > 0 && is_swept(pipeline.steps[index - 1])) {
      erase_step(pipeline, index);
      continue;
    }
    Argument values{sweep->parameter, sweep->values};
    values.value.tag = sweep_list_tag.name;
    std::erase_if(step.arguments, [&](const Argument& first) { return first.parameter == values.parameter; });
    step.arguments.push_back(std::move(values));
  }
  return pipeline;
}

}  // namespace sinoflow::engine
