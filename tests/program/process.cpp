#include "tests/program/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

namespace sinoflow::testing {

Process::Process(const Words& command) {
  // These tests are the same on a machine with a card.
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  // A shell starts its background jobs with SIGINT ignored, which the program would respect.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGINT);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  Words copies = command;
  std::vector<char*> words;
  for (std::string& word : copies) words.push_back(word.data());
  words.push_back(nullptr);
  const int error = posix_spawnp(&id_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  send(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::send(int signal) const { kill(id_, signal); }

Ending Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(streams_ / "out"),
          read_file(streams_ / "err")};
}

std::string program() { return SINOFLOW_PROGRAM; }

Ending sinoflow(const Words& arguments, const Words& launcher, const std::string& binary) {
  // Through GNU time, since a child's peak starts at that of the process which it was forked from.
  const TemporaryFolder folder;
  Ending ending =
      Process(launcher + Words{"time", "-q", "-f", "%M", "-o", folder / "peak", binary} + arguments).wait();
  ending.peak = std::stoull(read_file(folder / "peak")) * 1_KiB;
  return ending;
}

}  // namespace sinoflow::testing
