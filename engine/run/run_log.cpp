#include "engine/run/run_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/job/progress.hpp"
#include "engine/report/brief_value.hpp"
#include "engine/report/plan_report.hpp"
#include "runtime/host/sizes.hpp"

namespace sinoflow::engine {

RunLog::RunLog(const Plan& plan, const std::filesystem::path& run_folder, bool is_root, bool resumes,
               Monitor& monitor, Timeline& timeline, Observer& observer, const StopRequest& stop)
    : RunReporter(is_root ? observer : silent_observer(), stop),
      plan_(plan),
      monitor_(monitor),
      timeline_(timeline) {
  if (!is_root) return;
  const std::ios::openmode opening = resumes ? std::ios::app : std::ios::trunc;
  user_.open(run_folder / "user.log", opening);
  debug_.open(run_folder / "debug.log", opening);
  if (!user_ || !debug_)
    throw Error("cannot write the logs in " + run_folder.string(), "Use a folder that you may write to.");
}

void RunLog::say(const std::string& line) {
  observer().say(line);
  write_to_files(line);
}

void RunLog::note(const std::string& text) {
  debug_ << fmt::format("[{:9.3f}] {}\n", since_start_.seconds(), text);
  // Each block has a line, and on distant storage the compute thread would wait for each.
  constexpr double seconds_between_flushes = 2;
  if (since_flush_.seconds() < seconds_between_flushes) return;
  debug_.flush();
  since_flush_ = {};
}

void RunLog::record_error(const std::string& message) { write_to_files("error: " + message); }

void RunLog::write_to_files(const std::string& line) {
  user_ << line << std::endl;
  note(line);
  debug_.flush();
}

void RunLog::section_started(std::size_t section) {
  section_ = section;
  timeline_.section_started(section);
  say(section_title(plan_, section));
}

void RunLog::section_skipped(std::size_t section) {
  say(section_title(plan_, section));
  say("  done before");
}

void RunLog::log_progress(const Progress& progress) {
  if (progress.is_for_log) {
    write_to_files("  " + progress.as_line());
  } else if (progress.done > 0) {
    note(fmt::format("  slices up to {} computed", progress.done));
  }
}

void RunLog::section_ended(std::size_t /*section*/, const SectionRecord& record) {
  say(fmt::format("  done in {}{}", format_duration(record.seconds),
                  record.spilled > 0 ? ", with " + format_size(record.spilled) + " spilled to disk" : ""));
  note(fmt::format("  blocks: {}, reading: {}, writing: {}, leased: {}", record.blocks,
                   format_duration(record.reading_seconds), format_duration(record.writing_seconds),
                   format_size(record.peak_leased)));
  for (const auto& [owner, bytes] : record.owner_peaks)
    note(fmt::format("    {}: {}", owner, format_size(bytes)));
}

void RunLog::published(const Step& step, const std::string& side_output, const Value& value) {
  if (value.kind() == Value::Kind::list && value.list().empty()) return;
  if (step.axis && value == Value(step.axis->column)) return;  // The log starts with it.
  const std::string name = step.published_name(side_output);
  // A step may pass on what its provider has found, or be repeated in the next section.
  const bool is_known = std::ranges::any_of(said_, [&](const Said& earlier) {
    return (earlier.step == &step || earlier.step->implicit) && earlier.name == name &&
           earlier.value == value;
  });
  if (is_known) return;
  said_.push_back({&step, name, value});
  say(fmt::format("  {}: {} = {}", step.name.method, name, in_brief(value)));
}

}  // namespace sinoflow::engine
