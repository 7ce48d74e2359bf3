#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/ranks/wire.hpp"

namespace sinoflow {

/// What mpirun or srun says of the processes that it has started.
struct Launch {
  std::size_t tasks = 1;
  std::string variable;
};

/// Nothing for a process that was started alone.
std::optional<Launch> launch_of_several();

/// Starts MPI where this process is one of several, and gives null otherwise.
/// Throws Error where they cannot reach each other, since each would then write the same files.
std::unique_ptr<Wire> join_other_ranks();

}  // namespace sinoflow
