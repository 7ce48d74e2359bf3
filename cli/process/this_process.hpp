#pragma once

#include "engine/job/fault.hpp"
#include "engine/job/process_owner.hpp"

namespace sinoflow::cli {

inline constexpr int usage_error_status = 2;

/// The command has its process to itself.
engine::ProcessOwner& this_process();

/// Call it first. Left alone, glibc lets each thread's heap keep what was freed; and it reserves 64 MiB of
/// addresses for each of up to eight heaps a core.
void limit_heap_growth();

/// Of the exception that is being handled.
inline engine::Fault current_fault() { return engine::current_fault({.owner = &this_process()}); }

int exit_status(const engine::Fault& fault);

/// Tells the user, and gives the exit status. After a signal it does not return.
int print_fault(const engine::Fault& fault);

}  // namespace sinoflow::cli
