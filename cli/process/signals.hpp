#pragma once

namespace sinoflow::cli {

/// From now on the signals that users and schedulers end a job with are only noted, so that a run can clear
/// up. A later SIGINT ends the process at once. A closed pipe or a limit on file size becomes a failed
/// write.
void defer_signals();

/// For the child of a process that has deferred them. A signal that has been noted ends it now.
void stop_deferring_signals();

/// The signal that has come, or 0.
int pending_signal();

/// Ends the process as that signal would have.
[[noreturn]] void die_of(int signal);

}  // namespace sinoflow::cli
