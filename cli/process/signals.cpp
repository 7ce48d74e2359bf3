#include "cli/process/signals.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>

namespace sinoflow::cli {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};

std::atomic<int> received = 0;

std::atomic<std::chrono::steady_clock::time_point> first_received;

void note_signal(int signal) {
  // 'timeout' and some launchers send each signal twice, which is not a user who has lost patience.
  constexpr std::chrono::milliseconds repeat_window(300);
  const auto now = std::chrono::steady_clock::now();
  if (received == 0) first_received = now;
  received = signal;
  if (signal != SIGINT || now - first_received.load() < repeat_window) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void defer_signals() {
  for (const int signal : ending_signals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_deferring_signals() {
  for (const int signal : ending_signals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == note_signal) std::signal(signal, SIG_DFL);
  }
  if (received != 0) die_of(received);
}

int pending_signal() { return received; }

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);
}

}  // namespace sinoflow::cli
