#include "cli/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace sinoflow {
namespace {

std::atomic<int> received = 0;

void note(int signal) { received = signal; }

}  // namespace

void defer_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = note;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0U));
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int pending_signal() { return received; }

void die_of_pending_signal() {
  std::fflush(nullptr);
  std::signal(received, SIG_DFL);
  std::raise(received);
  std::_Exit(128 + received);
}

}  // namespace sinoflow
