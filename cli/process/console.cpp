#include "cli/process/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "runtime/distributed/launch.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/small_files.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::cli {
namespace {

constexpr double seconds_between_bars = 0.1;

/// 0 where it is not known.
std::size_t columns_of(const Descriptor& terminal) {
  winsize size{};
  return ioctl(terminal.get(), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/// One less than there are, so that the cursor never wraps.
std::size_t terminal_width(const Descriptor& terminal) {
  const std::size_t columns = columns_of(terminal);
  return columns > 1 ? columns - 1 : 79;
}

/// The standard output of the nearest ancestor that has another than ours, where that is a device.
Descriptor device_of_launcher() {
  std::error_code ignored;
  const std::filesystem::path own = std::filesystem::read_symlink("/proc/self/fd/1", ignored);
  for (std::uint64_t id = getppid(); id > 0;) {
    const std::filesystem::path process = "/proc/" + std::to_string(id);
    const std::filesystem::path output = process / "fd/1";
    if (std::filesystem::read_symlink(output, ignored) != own) {
      if (!std::filesystem::is_character_file(output, ignored)) break;
      return Descriptor(open(output.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
    }
    id = keyed_number(read_small_file(process / "status"), "PPid").value_or(0);
  }
  return {};
}

/// The one on which the standard output is seen, if any.
Descriptor users_terminal() {
  if (isatty(STDOUT_FILENO) == 0) return {};
  Descriptor terminal(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  // mpirun gives each rank a terminal of no size, and copies from that to its own output, which may be a
  // file.
  if (current_launch() && columns_of(terminal) == 0) terminal = device_of_launcher();
  return isatty(terminal.get()) != 0 ? std::move(terminal) : Descriptor();
}

// Not fmt::print, which throws: a closed terminal is no reason to lose a run.
void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

Console::Console() : terminal_(users_terminal()) {}

Console::~Console() { erase_bar(); }

void Console::show(std::FILE* stream, const std::string& line) {
  erase_bar();
  put(stream, line + "\n");
}

void Console::say_written(const std::filesystem::path& output) {
  say(fmt::format("Wrote {} in {}, with a peak of {}.", output.string(),
                  engine::format_duration(since_start_.seconds()), format_size(peak_resident_bytes())));
}

void Console::report_error(const std::string& message) {
  bar_is_shown_ = static_cast<bool>(terminal_);  // The child process that has failed may have left one.
  show(stderr, "error: " + message);
}

void Console::progress(const engine::Progress& progress) {
  if (!terminal_ && progress.is_for_log) say("  " + progress.as_line());
  if (!terminal_ || (bar_is_shown_ && since_bar_.seconds() < seconds_between_bars)) return;
  since_bar_ = {};
  put(stdout, "\r" + progress.as_bar(terminal_width(terminal_)) + "\x1B[K");
  bar_is_shown_ = true;
}

void Console::erase_bar() {
  if (bar_is_shown_) put(stdout, "\r\x1B[K");
  bar_is_shown_ = false;
}

}  // namespace sinoflow::cli
