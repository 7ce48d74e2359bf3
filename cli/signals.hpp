#pragma once

namespace sinoflow {

/// From now on the signals that users and schedulers end a job with are only noted, so that a run can clear
/// up. A repeated SIGINT ends the process at once. A closed pipe or a limit on file size becomes a failed
/// write.
void defer_signals();

/// The signal that has come, or 0.
int pending_signal();

/// Ends the process as the pending signal would have.
[[noreturn]] void die_of_pending_signal();

}  // namespace sinoflow
