#pragma once

#include <optional>

#include "engine/job/fault.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::cli {

/// Does `work` in a copy of this process, which must have one thread and have deferred its signals. Gives
/// what has gone wrong there, and prints nothing of it.
///
/// A signal to this process is passed on, and the call then returns within two seconds. The child never
/// outlives this process.
std::optional<engine::Fault> in_child_process(FunctionRef<void()> work);

}  // namespace sinoflow::cli
