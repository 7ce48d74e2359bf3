#include "tests/support/hostile_parameters.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "runtime/plan/planner.hpp"
#include "tests/support/array_scan.hpp"
#include "tests/support/method_rig.hpp"
#include "tests/support/pipeline_text.hpp"

namespace sinoflow::testing {
namespace {

std::vector<Value> values_to_try(const Parameter& parameter) {
  std::vector<Value> values = hostile_values();
  values.insert(values.end(), parameter.choices.begin(), parameter.choices.end());
  for (const std::optional<double>& bound : {parameter.minimum, parameter.maximum}) {
    if (bound && *bound != 0 && *bound != 1) values.emplace_back(*bound);
  }
  return values;
}

bool is_accepted(const Parameter& parameter, const Value& value) {
  try {
    parameter.assign(value);
    return true;
  } catch (const ParameterError&) {
    return false;
  }
}

/// Whoever asks for many iterations means to wait for them.
bool asks_for_long_run(const Arguments& arguments) {
  return std::ranges::any_of(arguments, [](const auto& argument) {
    const auto& [name, value] = argument;
    return name.find("iter") != std::string::npos && value.is_number() && value.real() > 100;
  });
}

/// Returns false where the arguments are refused.
bool plan_and_run(const MethodEntry& entry, const Arguments& arguments, const ArrayScan& scan) {
  constexpr Bytes small_plan = 2_MiB;
  constexpr Bytes beyond_any_machine = Bytes{1} << 62U;
  const MethodName& name = entry.about.names.front();
  std::string text;
  for (const auto& [parameter, value] : arguments) text += parameter + ": " + value.to_yaml() + ", ";
  SCOPED_TRACE(name.method + " with " + text);
  try {
    const Pipeline pipeline = make_pipeline({step_text(name.module + "." + name.method, text)});
    const Plan plan = make_plan(pipeline, scan.layout(), {});
    EXPECT_LT(plan.peak, beyond_any_machine) << "a size has wrapped round";
    const TracedStep& step = plan.trace.back();
    if (plan.peak_leased > small_plan || step.kind == StepKind::exporter || asks_for_long_run(arguments))
      return true;
    // A filter of whole projections does the same to each, and may pad each to many times its size.
    const bool filters_each = step.changes_data() && step.needs.pattern == Pattern::projection;
    const Shape two{2, scan.data.shape().rows, scan.data.shape().columns};
    run_method(name, arguments, filters_each ? Array(two, DType::f32, std::cref(scan.data)) : scan.data);
    return true;
  } catch (const Error& refusal) {
    EXPECT_THAT(refusal.what(), ::testing::HasSubstr(name.method));
  } catch (const std::exception& other) {
    ADD_FAILURE() << "it throws no Error, but: " << other.what();
  }
  return false;
}

}  // namespace

std::vector<Value> hostile_values() {
  using List = Value::List;
  constexpr int most = std::numeric_limits<int>::max();
  constexpr double huge = std::numeric_limits<double>::max();
  constexpr double tiny = std::numeric_limits<double>::denorm_min();
  return {0,
          1,
          -1,
          0.5,
          1000,
          most,
          -most,
          std::numeric_limits<std::int64_t>::min(),
          1e30,
          huge,
          -huge,
          tiny,
          std::nan(""),
          HUGE_VAL,
          Value(),
          true,
          false,
          "",
          "../word",
          Value::Map{},
          List(),
          List(1, 0),
          List(2, 0),
          List(2, most),
          List(3, most),
          List{-huge, huge},
          List(4, huge),
          List(2, Value())};
}

void try_hostile_parameters(const MethodEntry& entry) {
  Array data = Array::random({12, 2, 32}, DType::f32, 1, 2, 11);
  if (entry.about.names.front().method.find("360") != std::string::npos) {
    std::vector<double> full_turn(data.volume.angles.begin(), data.volume.angles.end());
    for (double& angle : full_turn) angle *= 2;
    data.volume.angles = std::move(full_turn);
  }
  data.volume.is_logarithmic = entry.about.names.front().method == "correct_beam_hardening";
  const ArrayScan scan(std::move(data));
  const std::unique_ptr<Method> method = entry.make();
  Parameters parameters;
  method->declare(parameters);
  const Arguments least = least_arguments(entry);
  ASSERT_TRUE(plan_and_run(entry, least, scan)) << "even its usual arguments are refused";

  std::vector<std::pair<std::string, Value>> accepted;
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.use == Parameter::Use::no_effect || parameter.use == Parameter::Use::refused) continue;
    for (const Value& value : values_to_try(parameter)) {
      // Null would ask for another method to provide the value.
      if (value == parameter.fallback || (value.is_null() && parameter.provider)) continue;
      if (!is_accepted(parameter, value)) continue;
      accepted.emplace_back(parameter.name, value);
      Arguments arguments = least;
      arguments[parameter.name] = value;
      plan_and_run(entry, arguments, scan);
    }
  }

  std::minstd_rand random(1);
  for (std::size_t mixture = 0; mixture < accepted.size() / 2; ++mixture) {
    Arguments arguments = least;
    for (int count = 0; count < 3; ++count) {
      const auto& [parameter, value] = accepted[random() % accepted.size()];
      arguments[parameter] = value;
    }
    plan_and_run(entry, arguments, scan);
  }
}

}  // namespace sinoflow::testing
