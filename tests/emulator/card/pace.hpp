// The paced mode, for benchmarks. Nothing is computed or copied, but each stream keeps the time at which an
// H100 would have ended its work, and a wait sleeps until then.
#pragma once

#include "runtime/core/bytes.hpp"

namespace sinoflow::emulator {

/// On the steady clock.
double now_in_seconds();
void sleep_until(double seconds);

double seconds_across_bus(Bytes size, bool is_pinned);
double seconds_within_card(Bytes size);

}  // namespace sinoflow::emulator
