#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

std::string host_name();

/// The numbers of the cores that this process may be scheduled on.
std::vector<std::size_t> allowed_cores();

/// What the limits are read from.
struct Host {
  /// Holds proc and sys.
  std::filesystem::path root;
  /// The variables that SLURM sets.
  std::map<std::string, std::string> environment;
  /// The cores that the process may be scheduled on.
  std::size_t allowed_cores = 1;
  Bytes physical_memory = 0;

  static Host current();
};

/// The cores that the job may really use: its affinity, or the least CPU quota of its cgroups, rounded up.
std::size_t usable_cores(const Host& host = Host::current());

/// Whether this is a virtual machine that hands its free pages back to its host. The first use of memory is
/// then slower than reading a local disk.
bool returns_free_pages(const Host& host = Host::current());

struct MemoryLimit {
  Bytes bytes = 0;
  /// Completes "the budget comes from ...".
  std::string origin;
};

/// What is kept back from `room` for what counts against a limit without being resident: page tables, the
/// kernel's own objects, and pages on their way to disk.
constexpr Bytes memory_margin(Bytes room) { return 16_MiB + room / 64; }

/// The most that this process's resident size may reach. It is the least that the cgroups, SLURM and the
/// machine leave once others have what they hold now and cannot give back, less the margin. Those are
/// shared among `processes`; `ulimit -v` and `ulimit -d` hold for each.
MemoryLimit available_memory(const Host& host = Host::current(), std::size_t processes = 1);

/// How much it may still grow, by those limits.
MemoryLimit memory_for_growth(const Host& host = Host::current());

/// What `ulimit -v` and `ulimit -d` alone leave of that, if either is set.
std::optional<MemoryLimit> ulimit_memory(const Host& host = Host::current());

/// `wanted`, or as many threads as those two limits have room for the stacks of.
std::size_t threads_within_ulimit(std::size_t wanted, const Host& host = Host::current());

/// The same for requests that wait for the storage, each of which has a small stack and may have files open.
std::size_t requests_within_ulimit(std::size_t wanted, const Host& host = Host::current());

}  // namespace sinoflow::inline runtime
