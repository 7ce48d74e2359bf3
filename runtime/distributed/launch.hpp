#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/core/bytes.hpp"
#include "runtime/distributed/transport.hpp"

namespace sinoflow::inline runtime {

/// What a launcher says of the processes that it has started.
struct Launcher {
  std::size_t tasks = 1;
  std::string variable;
  /// Given where the launcher tells a process its rank alone. There are then at least `tasks`.
  std::optional<std::size_t> rank;

  /// "this is one of 4 tasks (PMI_SIZE)", to start a message.
  std::string description() const;
};

/// Nothing for a process that no launcher has started.
std::optional<Launcher> current_launch();
/// Nothing for one that may have been started alone, either.
std::optional<Launcher> launch_of_several();

/// Whether this build can join other ranks.
bool has_mpi();

/// Starts MPI where this process is one of several, and gives null otherwise.
/// Throws Error where they cannot reach each other, since each would then write the same files.
std::unique_ptr<Transport> join_other_ranks();

/// What that has added to the resident size. 0 where MPI has not been started.
Bytes resident_from_starting_mpi();

}  // namespace sinoflow::inline runtime
