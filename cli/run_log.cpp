#include "cli/run_log.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/report/plan_report.hpp"

namespace sinoflow {
namespace {

constexpr double seconds_between_bars = 0.1;
constexpr double seconds_between_lines = 30;

/// One less than there are, so that the cursor never wraps.
std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

// Not fmt::print, which throws: a closed terminal is no reason to lose a run.
void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

RunLog::RunLog(const Plan& plan, const std::filesystem::path& run_folder)
    : plan_(plan),
      user_(run_folder / "user.log"),
      debug_(run_folder / "debug.log"),
      on_terminal_(isatty(STDOUT_FILENO) != 0) {
  if (!user_ || !debug_)
    throw Error("cannot write the logs in " + run_folder.string(), "Use a folder that you may write to.");
}

RunLog::~RunLog() { erase_bar(); }

void RunLog::say(const std::string& line) {
  show(stdout, line);
  write_to_files(line);
}

void RunLog::note(const std::string& text) {
  debug_ << fmt::format("[{:9.3f}] {}", since_start_.seconds(), text) << std::endl;
}

void RunLog::record_error(const std::string& message) { write_to_files("error: " + message); }

void RunLog::write_to_files(const std::string& line) {
  user_ << line << std::endl;
  note(line);
}

void RunLog::show(std::FILE* stream, const std::string& line) {
  erase_bar();
  put(stream, line + "\n");
}

void RunLog::erase_bar() {
  if (bar_is_shown_) put(stdout, "\r\x1B[K");
  bar_is_shown_ = false;
}

void RunLog::section_started(std::size_t section) { say(section_title(plan_, section)); }

void RunLog::progress(std::size_t slices_done, std::size_t slices) {
  if (slices_done == 0) since_pass_ = since_line_ = {};
  const Progress progress{slices_done, slices, since_pass_.seconds()};
  if (since_line_.seconds() >= seconds_between_lines) {
    since_line_ = {};
    write_to_files("  " + progress.as_line());
    if (!on_terminal_) show(stdout, "  " + progress.as_line());
  } else if (slices_done > 0) {
    note(fmt::format("  slices up to {} computed", slices_done));
  }
  if (on_terminal_ && (!bar_is_shown_ || since_bar_.seconds() >= seconds_between_bars)) {
    since_bar_ = {};
    put(stdout, "\r" + progress.as_bar(terminal_width()) + "\x1B[K");
    bar_is_shown_ = true;
  }
}

void RunLog::section_ended(std::size_t /*section*/, const SectionRecord& record) {
  say(fmt::format("  done in {}{}", format_duration(record.seconds),
                  record.spilled > 0 ? ", with " + format_size(record.spilled) + " spilled to disk" : ""));
  note(fmt::format("  blocks: {}, reading: {}, writing: {}, leased: {}", record.blocks,
                   format_duration(record.reading_seconds), format_duration(record.writing_seconds),
                   format_size(record.peak_leased)));
}

void RunLog::published(const Step& step, const std::string& side_output, const Value& value) {
  say(fmt::format("  {}: {} = {}", step.name.method, step.published_name(side_output), value.to_yaml()));
}

void RunLog::warn(const std::string& message) {
  if (std::find(warnings_.begin(), warnings_.end(), message) != warnings_.end()) return;
  warnings_.push_back(message);
  show(stderr, "warning: " + message);
  write_to_files("warning: " + message);
}

bool RunLog::wants_to_stop() const { return pending_signal() != 0; }

}  // namespace sinoflow
