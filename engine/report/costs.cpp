#include "engine/report/costs.hpp"

#include <algorithm>

#include "engine/job/progress.hpp"
#include "engine/report/chart.hpp"
#include "engine/report/plan_report.hpp"
#include "engine/report/time_names.hpp"
#include "engine/sweep/sweep.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {
namespace {

/// A budget of more than so many times the planned peak would flatten the curve.
constexpr Bytes farthest_drawn_budget = 4;

struct TimeRow {
  std::string name;
  std::string_view place;
  double seconds;
};

std::vector<TimeRow> time_rows(const Plan& plan, const RunRecord& record, double seconds) {
  std::vector<TimeRow> rows;
  for (std::size_t index = 0; index < record.step_seconds.size(); ++index) {
    const Step& step = *plan.trace[index].step;
    if (!is_swept(step) || index == branches_of(plan.trace).begin)
      rows.push_back({step.name.method, record.ran_on_device[index] ? "GPU" : "", 0});
    rows.back().seconds += record.step_seconds[index];
  }
  if (record.sections.empty()) return rows;
  rows.push_back({"Opening, survey, plan and report", "", record.seconds_outside_sections(seconds)});
  for (const Activity activity : all_activities) {
    TimeRow row{names_of(activity).row, "", 0};
    for (const SectionRecord& section : record.sections) row.seconds += section.spent[activity];
    // The methods have their own rows.
    if (activity != Activity::computing && row.seconds > 0) rows.push_back(row);
  }
  TimeRow reading{"reading", "meanwhile", 0};
  TimeRow writing{"writing", "meanwhile", 0};
  for (const SectionRecord& section : record.sections) {
    reading.seconds += section.reading_seconds;
    writing.seconds += section.writing_seconds;
  }
  rows.insert(rows.end(), {reading, writing});
  return rows;
}

const char* rank_note(const Plan& plan) { return plan.ranks > 1 ? "on the first rank" : ""; }

}  // namespace

void put_memory_use(Markup& page, const Plan& plan, const Timeline& timeline) {
  const bool is_large = plan.peak >= 2_GiB;
  const auto scaled = [&](Bytes size) {
    return static_cast<double>(size) / static_cast<double>(is_large ? 1_GiB : 1_MiB);
  };
  Chart chart{.description = "The resident size against time, within a budget of " + format_size(plan.budget),
              .x_label = "Seconds",
              .y_label = is_large ? "Resident GiB" : "Resident MiB",
              .is_filled = true};
  for (const MemoryHistory history = timeline.memory();
       const MemoryHistory::Reading& reading : history.readings())
    chart.points.push_back({reading.seconds, scaled(reading.resident)});
  for (const Timeline::SectionStart& start : timeline.section_starts())
    chart.marks.push_back({start.seconds, std::to_string(start.section + 1)});
  const std::string budget = "budget " + format_size(plan.budget);
  if (plan.budget > farthest_drawn_budget * plan.peak) {
    chart.limits = {{scaled(plan.peak), fmt::format("plan {} (↑ {})", format_size(plan.peak), budget)}};
  } else {
    chart.limits = {{scaled(plan.budget), budget}, {scaled(plan.peak), "plan " + format_size(plan.peak)}};
  }
  page.put(R"(<section id="memory"><h2>Memory <small>{}</small></h2>)", rank_note(plan));
  put_chart(page, chart);
  page.put(R"(<ul class="notes">)");
  for (std::size_t index = 0; index < plan.sections.size(); ++index)
    page.put("<li>{}</li>", section_title(plan, index));
  page.put("</ul></section>\n");
}

void put_time_by_method(Markup& page, const Plan& plan, const RunRecord& record, double seconds) {
  const std::vector<TimeRow> rows = time_rows(plan, record, seconds);
  if (rows.empty()) return;
  const double longest = std::max(std::ranges::max(rows, {}, &TimeRow::seconds).seconds, 1e-9);
  page.put(R"(<section id="time"><h2>Time <small>{}</small></h2><table>)", rank_note(plan));
  for (const TimeRow& row : rows) {
    page.put(R"(<tr><th scope="row">{} <small>{}</small></th>)"
             R"(<td class="bar"><div style="width:{:.1f}%"></div></td><td>{}</td></tr>)",
             row.name, row.place, 100 * row.seconds / longest, format_duration(row.seconds));
  }
  page.put(R"(</table><ul class="notes">)");
  for (std::size_t index = 0; index < record.sections.size(); ++index) {
    const SectionRecord& section = record.sections[index];
    page.put("<li>Section {} took {}, limited by {}.</li>", index + 1, format_duration(section.seconds),
             names_of(section.limit()).limit);
  }
  page.put("</ul></section>\n");
}

}  // namespace sinoflow::engine
