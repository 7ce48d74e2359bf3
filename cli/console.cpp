#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace sinoflow {
namespace {

constexpr double seconds_between_bars = 0.1;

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

Console::Console() : is_terminal_(isatty(STDOUT_FILENO) != 0) {}

Console::~Console() { erase_bar(); }

void Console::show(std::FILE* stream, const std::string& line) {
  erase_bar();
  put(stream, line + "\n");
}

void Console::show_bar(const Progress& progress) {
  if (!is_terminal_ || (bar_is_shown_ && since_bar_.seconds() < seconds_between_bars)) return;
  since_bar_ = {};
  put(stdout, "\r" + progress.as_bar(terminal_width()) + "\x1B[K");
  bar_is_shown_ = true;
}

void Console::erase_bar() {
  if (bar_is_shown_) put(stdout, "\r\x1B[K");
  bar_is_shown_ = false;
}

}  // namespace sinoflow
