#include "engine/report/acquisition_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/look/axis_finding.hpp"
#include "engine/report/brief_value.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::engine {
namespace {

Value axis_report(const Finding& finding) {
  const methods::AxisLine& line = finding.survey.line;
  const std::optional<RotationAxis>& axis = finding.answer.axis;
  const bool is_found = line.is_found() && !finding.is_centre_given;
  const bool is_tilt_measured = line.is_found() && line.tilt && !finding.is_tilt_given;
  return Value::Map{
      {"centre", axis ? Value(finding.binning.detector_column(axis->column)) : Value()},
      {"confidence", finding.is_centre_given ? "given" : std::string(name_of(line.confidence))},
      {"uncertainty", is_found ? to_decimals(finding.binning.detector_length(line.uncertainty), 2) : Value()},
      {"tilt_degrees", axis ? to_decimals(axis->tilt, 4) : Value()},
      {"tilt_is_given", finding.is_tilt_given},
      {"tilt_uncertainty_degrees", is_tilt_measured ? to_decimals(line.tilt_uncertainty, 4) : Value()}};
}

Value angles_report(const Angles& angles) {
  if (angles.size() == 0) return {};
  const methods::Turn turn(angles);
  const auto [least, most] = std::ranges::minmax(angles);
  // Not so for an encoder that wraps round, or for the golden angle.
  const bool are_as_turned = std::abs(methods::rotation_of(angles) - (most - least)) < 1e-6;
  const double first = are_as_turned ? least : angles[turn.order.front()];
  const double span = are_as_turned ? most - least : turn.span;
  return Value::Map{{"first_degrees", to_decimals(first / one_degree, 4)},
                    {"last_degrees", to_decimals((first + span) / one_degree, 4)},
                    {"span_degrees", to_decimals(span / one_degree, 4)},
                    {"views", angles.size()}};
}

/// By the first step that leaves any out.
Value views_left_out(const Plan& plan, const SideOutputs& known) {
  for (const TracedStep& traced : plan.trace) {
    const Argument* const given = find_argument(*traced.step, "leave_out");
    if (given == nullptr) continue;
    Value views = given->value;
    if (const std::optional<Link>& link = given->link; link && link->step < known.size()) {
      const auto found = known[link->step].find(link->side_output);
      views = found == known[link->step].end() ? Value() : found->second;
    }
    if (views.kind() == Value::Kind::list && !views.list().empty()) return views;
  }
  return Value::List{};
}

Value recorded_report(const Plan& plan) {
  const ScanLayout& scan = plan.scan;
  Value::Map used;
  for (const std::string& name : scan.corrections) used.push_back({name, true});
  for (const TracedStep& step : plan.trace) {
    const Acquisition& recorded = step.input.acquisition;
    const auto add = [&](const char* name, const char* key, const Value& value) {
      if (std::ranges::count(step.needs.recorded_values, name) > 0 &&
          std::ranges::count(used, key, &Value::Entry::key) == 0)
        used.push_back({key, value});
    };
    add("pixel_size", "pixel_size_micrometres", recorded.pixel_size.value_or(0));
    add("distance", "distance_metres", recorded.distance.value_or(0));
    add("energy", "energy_kev", recorded.energy.value_or(0));
    add("shifts", "shifts", true);
    add("exposures", "exposures", true);
  }
  return used;
}

}  // namespace

Value acquisition_report(const Plan& plan, const SideOutputs& known, const Finding* finding) {
  return Value::Map{
      {"axis", finding != nullptr ? axis_report(*finding) : Value()},
      {"angles", angles_report(plan.scan.volume.angles)},
      {"left_out", views_left_out(plan, known)},
      {"air", finding != nullptr && finding->answer.air ? Value(*finding->answer.air) : Value()},
      {"recorded", recorded_report(plan)}};
}

std::vector<Fact> acquisition_facts(const Value& report) {
  const Value& angles = report.at("angles");
  std::vector<Fact> facts;
  if (!angles.is_null()) {
    facts.push_back({"Angles", fmt::format("{:.5g} to {:.5g} degrees", angles.at("first_degrees").real(),
                                           angles.at("last_degrees").real())});
  }
  const auto give_or_take = [](const Value& uncertainty) {
    return uncertainty.is_null() ? "" : fmt::format(" +/- {:.2g}", uncertainty.real());
  };
  if (const Value& axis = report.at("axis"); !axis.is_null() && axis.at("centre").is_number()) {
    facts.push_back(
        {"Axis", fmt::format("{}{} ({})", in_brief(axis.at("centre")), give_or_take(axis.at("uncertainty")),
                             axis.at("confidence").text())});
    const double tilt = axis.at("tilt_degrees").real();
    const Value& uncertainty = axis.at("tilt_uncertainty_degrees");
    facts.push_back(
        {"Tilt", axis.at("tilt_is_given").boolean() ? fmt::format("{:g} degrees (given)", tilt)
                 : uncertainty.is_null()            ? "not measured"
                 : tilt == 0                        ? "none to correct"
                             : fmt::format("{:.3g}{} degrees, corrected", tilt, give_or_take(uncertainty))});
  }
  if (const Value& views = report.at("left_out"); !views.list().empty())
    facts.push_back({"Left out", counted(views.list().size(), "view") + ": " + in_brief(views)});
  if (const Value& air = report.at("air"); air.is_number())
    facts.push_back({"Air", fmt::format("{:.5g}, scaled to 1", air.real())});
  std::vector<std::string> recorded;
  for (const auto& entry : report.at("recorded").map())
    recorded.push_back(entry.value.is_number() ? entry.key + " " + in_brief(entry.value) : entry.key);
  if (!recorded.empty()) facts.push_back({"From the file", listed(recorded, "and")});
  return facts;
}

}  // namespace sinoflow::engine
