#include "engine/report/page.hpp"

#include <algorithm>

#include "engine/job/progress.hpp"
#include "engine/report/acquisition_report.hpp"
#include "engine/report/chart.hpp"
#include "engine/report/costs.hpp"
#include "engine/report/markup.hpp"
#include "engine/report/pictures.hpp"
#include "engine/report/plan_report.hpp"
#include "engine/report/style.hpp"
#include "engine/report/timeline.hpp"
#include "engine/sweep/sweep.hpp"
#include "formats/storage/temporary_file.hpp"
#include "runtime/core/version.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/execute/run_observer.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/pipeline/declared.hpp"

namespace sinoflow::engine {
namespace {

std::string short_name_of_scan(const RunSummary& summary) {
  const std::filesystem::path path = summary.scan;
  return (path.has_filename() ? path : path.parent_path()).filename();
}

void put_page_head(Markup& page, const RunSummary& summary) {
  page.put(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; )"
           R"(base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: {}</title>
)",
           short_name_of_scan(summary), name_of(summary.status));
  page.put_verbatim(page_style);
  page.put("</head>\n");
}

void put_fact(Markup& page, std::string_view name, std::string_view value) {
  page.put("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
}

/// What the finders have found. Lists, such as statistics and a centre for each row, are left to report.json.
void put_side_outputs(Markup& page, const Plan& plan, const SideOutputs& known) {
  for (std::size_t index = 0; index < known.size(); ++index) {
    const Step& step = *plan.trace[index].step;
    if (step.implicit || !plan.trace[index].gives_answer()) continue;
    for (const auto& [name, value] : known[index]) {
      if (value.kind() == Value::Kind::list || value.kind() == Value::Kind::map) continue;
      if (step.axis && value == Value(step.axis->column)) continue;
      put_fact(page, step.published_name(name),
               value.kind() == Value::Kind::real ? fmt::format("{:.6g}", value.real()) : value.to_yaml());
    }
  }
}

/// A finder may have run too, and its answer must not pass for the volume's.
void put_given_centre(Markup& page, const Plan& plan) {
  for (const auto& traced : plan.trace) {
    const Argument* const centre = find_argument(*traced.step, "center");
    if (centre == nullptr || !centre->value.is_number() || is_swept(*traced.step)) continue;
    put_fact(page, "Centre used", fmt::format("{:.6g}, as given", centre->value.real()));
  }
}

void put_page_header(Markup& page, const PageContents& contents) {
  const Plan& plan = contents.plan;
  const RunSummary& summary = contents.summary;
  const Shape& shape = plan.scan.volume.shape;
  page.put(R"(<header><h1>{0} <span id="status" class="{1}">{1}</span></h1><p>{2} · {3}</p><dl>)",
           short_name_of_scan(summary), name_of(summary.status), summary.scan, present_time("%F %T %Z"));
  put_fact(page, "Scan",
           fmt::format("{} of {} × {}", counted(shape.angles, "projection"), shape.rows, shape.columns));
  if (summary.status != RunStatus::running) {
    put_fact(page, "Time", format_duration(summary.seconds));
    put_fact(page, "Peak memory", format_size(summary.measured_peak()) + " of " + format_size(plan.budget));
  }
  put_fact(page, "On",
           (plan.ranks > 1 ? counted(plan.ranks, "rank") + " of " : "") + counted(plan.workers, "thread") +
               (summary.gpu.empty() ? "" : " and " + summary.gpu));
  for (const Fact& fact : acquisition_facts(summary.acquisition)) put_fact(page, fact.name, fact.value);
  if (summary.acquisition.at("axis").is_null()) put_given_centre(page, plan);
  if (contents.measurements) {
    const RunRecord& record = contents.measurements->record;
    if (record.resumed_slices > 0) put_fact(page, "Done before", counted(record.resumed_slices, "slice"));
    put_side_outputs(page, plan, record.side_outputs);
  }
  page.put("</dl></header>\n");
}

void put_status(Markup& page, const PageContents& contents) {
  switch (contents.summary.status) {
    case RunStatus::completed: return;
    case RunStatus::failed:
      return page.put(R"(<section id="ending" class="failed"><h2>The run failed</h2><pre>{}</pre></section>)",
                      contents.summary.error);
    case RunStatus::interrupted:
      return page.put(R"(<section id="ending"><h2>The run was stopped</h2><p>{}</p></section>)",
                      contents.stopping_line);
    default:
      return page.put(
          R"(<section id="ending"><h2>The run has not ended</h2><p>It is still running, or it was )"
          R"(killed. <a href="./user.log">user.log</a> says how far it has come.</p></section>)");
  }
}

void put_warnings(Markup& page, const std::vector<std::string>& warnings) {
  if (warnings.empty()) return;
  page.put(R"(<section id="warnings"><h2>{}</h2><ul>)", counted(warnings.size(), "warning"));
  for (const std::string& warning : warnings) page.put("<li>{}</li>", warning);
  page.put("</ul></section>\n");
}

void put_searches(Markup& page, const std::vector<Timeline::Search>& searches) {
  if (searches.empty()) return;
  page.put(R"(<section id="centre"><h2>Centre search</h2><div class="tiles">)");
  for (const auto& [step, curve] : searches) {
    const std::string chosen = fmt::format("{:.6g}", curve.chosen_x);
    page.put("<figure>");
    put_chart(page, {.description = fmt::format("{}, with the answer at {}", curve.y_label, chosen),
                     .x_label = curve.x_label,
                     .y_label = curve.y_label,
                     .points = curve.points,
                     .marks = {{curve.chosen_x, chosen}}});
    page.put("<figcaption><b>{}</b></figcaption></figure>", step->name.method);
  }
  page.put("</div></section>\n");
}

/// Only those of sections that have ended. Any other of the same name is an earlier run's.
void put_file_links(Markup& page, const Plan& plan, std::size_t ended_sections) {
  std::vector<std::string> names;
  for (const SectionPlan& section : std::span(plan.sections).first(ended_sections)) {
    for (const Output& output : section.outputs()) names.push_back(output.name(plan.trace));
  }
  names.insert(names.end(), {"report.json", "user.log", "debug.log"});
  page.put(R"(<section id="files"><h2>Files</h2><ul>)");
  for (const std::string& name : names) page.put(R"(<li><a href="{}">{}</a></li>)", relative_url(name), name);
  page.put("</ul></section>\n");
}

const char* reason_for_gaps(RunStatus status, const RunRecord& record) {
  if (status != RunStatus::completed) return "Not seen before the run ended.";
  return record.resumed_slices > 0 ? "Not seen since the run was resumed." : "Not read by this pipeline.";
}

void put_page(Markup page, const PageContents& contents) {
  const Plan& plan = contents.plan;
  const std::optional<Measurements>& measurements = contents.measurements;
  put_page_head(page, contents.summary);
  page.put("<body>");
  put_page_header(page, contents);
  page.put("<main>");
  put_status(page, contents);
  put_warnings(page, contents.summary.warnings);
  if (measurements) {
    put_pictures(page, plan, measurements->thumbnails,
                 reason_for_gaps(contents.summary.status, measurements->record));
    put_searches(page, measurements->timeline.searches());
    put_memory_use(page, plan, measurements->timeline);
    put_time_by_method(page, plan, measurements->record, contents.summary.seconds);
  }
  put_file_links(page, plan, measurements ? measurements->record.sections.size() : 0);
  page.put(R"(<section id="pipeline"><h2>Pipeline <small>{}</small></h2><pre>{}</pre></section>)",
           contents.summary.pipeline, contents.pipeline_text);
  page.put("</main><footer>sinoflow {}</footer></body></html>\n", version());
}

}  // namespace

void write_page(const std::filesystem::path& path, const PageContents& contents) {
  write_whole_file(path, [&](std::ostream& file) { put_page(Markup(file), contents); });
}

}  // namespace sinoflow::engine
