#include "engine/run/monitor.hpp"

#include <fmt/format.h>

#include "engine/report/time_names.hpp"

namespace sinoflow::engine {

Monitor::Monitor(const Request& options, const Plan& plan, const std::filesystem::path& run_folder)
    : options_(options), plan_(plan) {
  if (const auto& path = options.monitor_output) {
    output_.open(*path);
    if (!output_)
      throw Error(fmt::format("cannot write {}: {}", path->string(), std::generic_category().message(errno)));
  }
  if ((options.monitor_summary || options.monitor_bench) && !options.monitor_output &&
      options.monitor_stream == nullptr)
    throw Error("the timings have nowhere to go", "Give a file or a stream for them.");
  if (!options.monitor_bench) return;
  rows_.open(rows_file_.emplace(run_folder, TemporaryFile::Use::scratch).path());
  rows_ << "section,type,method,id,first_slice,slices,seconds\n";
}

void Monitor::add(std::size_t section, const Timing& timing) {
  if (!rows_file_) return;
  // Names and ids are of letters, digits, _ and . alone, so they need no quotes and cannot be formulas.
  std::string what = timing.kind == Timing::Kind::read ? "read,," : "write,,";
  if (timing.kind == Timing::Kind::method || timing.kind == Timing::Kind::overhead) {
    const Step& step = *plan_.trace[timing.step].step;
    what = fmt::format("{},{},{}", timing.kind == Timing::Kind::method ? "method" : "overhead",
                       step.name.method, step.id);
  }
  const std::lock_guard lock(mutex_);
  rows_ << fmt::format("{},{},{},{},{:.6f}\n", section + 1, what, timing.slices.begin, timing.slices.size(),
                       timing.seconds);
}

std::string Monitor::summary(const RunRecord& record, double seconds) const {
  double reading = 0;
  double writing = 0;
  for (const SectionRecord& section : record.sections) {
    reading += section.reading_seconds;
    writing += section.writing_seconds;
  }
  double methods = 0;
  std::string each;
  const auto line = [](const std::string& label, double time) {
    return fmt::format("{:<40}{:10.3f} s\n", label, time);
  };
  for (std::size_t step = 0; step < plan_.trace.size(); ++step) {
    methods += record.step_seconds[step];
    each += line("    " + plan_.trace[step].step->name.method, record.step_seconds[step]);
  }
  std::string account = line("  Opening, survey, plan and report", record.seconds_outside_sections(seconds));
  for (std::size_t index = 0; index < record.sections.size(); ++index) {
    const SectionRecord& section = record.sections[index];
    account += line(fmt::format("  Section {}, limited by {}", index + 1, names_of(section.limit()).limit),
                    section.seconds);
    for (const Activity activity : all_activities) {
      if (section.spent[activity] > 0)
        account += line(std::string("    ") + names_of(activity).row, section.spent[activity]);
    }
  }
  return line("Total", seconds) + account + line("  Reading, beside the methods", reading) +
         line("  Writing, beside the methods", writing) + line("  Methods", methods) + each;
}

void Monitor::write(const RunRecord& record, double seconds) {
  if (!options_.monitor_summary && !rows_file_) return;
  std::ostream& output = options_.monitor_output ? output_ : *options_.monitor_stream;
  if (options_.monitor_summary) output << summary(record, seconds);
  if (rows_file_) output << rows_.seekg(0).rdbuf();
  if ((rows_file_ && !rows_) || (!output.flush() && options_.monitor_output)) {
    throw Error("the results are whole, but the timings of --monitor could not be written");
  }
}

}  // namespace sinoflow::engine
