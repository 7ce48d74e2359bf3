#include "engine/report/run_report.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/report/plan_report.hpp"
#include "engine/report/time_names.hpp"
#include "runtime/core/version.hpp"

namespace sinoflow::engine {
namespace {

Value in_seconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Value section_report(const Plan& plan, const RunRecord& record, std::size_t index) {
  const SectionPlan& section = plan.sections[index];
  const SectionRecord& measured = record.sections[index];
  Value::List methods;
  for (std::size_t step = section.steps.begin; step < section.steps.end; ++step) {
    methods.emplace_back(Value::Map{{"method", plan.trace[step].step->name.method},
                                    {"id", plan.trace[step].step->id},
                                    {"device", record.ran_on_device[step] ? "cuda" : "cpu"},
                                    {"seconds", in_seconds(record.step_seconds[step])}});
  }
  Value::Map spent;
  for (const Activity activity : all_activities)
    spent.push_back({names_of(activity).key, in_seconds(measured.spent[activity])});
  return Value::Map{{"pattern", std::string(name_of(section.pattern))},
                    {"blocks", measured.blocks},
                    {"seconds", in_seconds(measured.seconds)},
                    {"limited_by", names_of(measured.limit()).key},
                    {"compute_thread_seconds", spent},
                    {"device_seconds", in_seconds(measured.device_seconds)},
                    {"reading_seconds", in_seconds(measured.reading_seconds)},
                    {"writing_seconds", in_seconds(measured.writing_seconds)},
                    {"read_bytes", measured.traffic.read},
                    {"written_bytes", measured.traffic.written},
                    {"peak_leased_bytes", measured.peak_leased},
                    {"peak_device_bytes", measured.peak_leased_on_device},
                    {"spilled_bytes", measured.spilled},
                    {"methods", methods}};
}

Value result_names(const Plan& plan) {
  Value::List names;
  for (const SectionPlan& section : plan.sections) {
    for (const Output& output : section.outputs()) names.emplace_back(output.name(plan.trace));
  }
  return names;
}

}  // namespace

Value published_values(const Plan& plan, const RunRecord& record) {
  Value::Map by_id;
  for (std::size_t index = 0; index < record.side_outputs.size(); ++index) {
    const Step& step = *plan.trace[index].step;
    Value::Map by_name;
    for (const auto& [name, value] : record.side_outputs[index])
      by_name.push_back({step.published_name(name), value});
    if (!by_name.empty() && !step.implicit) by_id.push_back({step.id, by_name});
  }
  return by_id;
}

const char* name_of(RunStatus status) {
  constexpr std::array names{"running", "completed", "failed", "interrupted"};
  return names.at(static_cast<std::size_t>(status));
}

Bytes RunSummary::measured_peak() const {
  return std::ranges::max(ranks, {}, &RankSummary::measured_peak).measured_peak;
}

Value run_report(const Plan& plan, const RunRecord& record, const RunSummary& summary) {
  Value::List sections;
  for (std::size_t index = 0; index < record.sections.size(); ++index) {
    sections.push_back(section_report(plan, record, index));
  }
  Value::List ranks;
  Traffic traffic;
  for (const RankSummary& rank : summary.ranks) {
    ranks.emplace_back(Value::Map{
        {"host", rank.host}, {"measured_peak_bytes", rank.measured_peak}, {"slices", rank.slices}});
    traffic = {traffic.read + rank.traffic.read, traffic.written + rank.traffic.written};
  }
  return Value::Map{{"format_version", report_format_version},
                    {"sinoflow_version", std::string(version())},
                    {"status", name_of(summary.status)},
                    {"error", summary.error.empty() ? Value() : Value(summary.error)},
                    {"scan", summary.scan},
                    {"pipeline", summary.pipeline},
                    {"seconds", in_seconds(summary.seconds)},
                    {"threads", plan.workers},
                    {"io_streams", plan.io_limits().streams()},
                    {"budget_bytes", plan.budget},
                    {"planned_peak_bytes", plan.peak},
                    {"measured_peak_bytes", summary.measured_peak()},
                    {"read_bytes", traffic.read},
                    {"written_bytes", traffic.written},
                    {"gpu", summary.gpu.empty() ? Value() : Value(summary.gpu)},
                    {"device_budget_bytes", plan.device_budget},
                    {"planned_device_peak_bytes", plan.device_peak},
                    {"ranks", ranks},
                    {"resumed_slices", record.resumed_slices},
                    {"identity", summary.identity},
                    {"results", result_names(plan)},
                    {"acquisition", summary.acquisition},
                    {"side_outputs", published_values(plan, record)},
                    {"sweep", sweep_as_value(plan)},
                    {"warnings", Value::List(summary.warnings.begin(), summary.warnings.end())},
                    {"sections", sections}};
}

}  // namespace sinoflow::engine
