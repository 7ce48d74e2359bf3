#include "runtime/host/limits.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/core/mapping.hpp"
#include "runtime/host/cgroups.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/small_files.hpp"

namespace sinoflow::inline runtime {
namespace {

Bytes less(Bytes size, Bytes taken) { return size - std::min(size, taken); }

std::optional<std::uint64_t> number_in(const Cgroup& group, const char* file) {
  return leading_number(read_small_file(group.folder / file));
}

std::optional<std::size_t> cores_in_quota(const Cgroup& group) {
  const std::string both = read_small_file(group.folder / "cpu.max");  // "QUOTA PERIOD"
  const auto quota = group.version == 2 ? leading_number(both) : number_in(group, "cpu.cfs_quota_us");
  const auto period = group.version == 2 ? leading_number(both.substr(both.find(' ') + 1))
                                         : number_in(group, "cpu.cfs_period_us");
  if (!quota || !period || *period == 0) return std::nullopt;
  return divide_up(*quota, *period);
}

/// What the group holds and the kernel cannot take back. Files on tmpfs are not on the lists of file pages,
/// so they count.
Bytes unreclaimable_in(const Cgroup& group, const std::string& statistics) {
  const auto field = [&](std::string_view key) { return keyed_number(statistics, key).value_or(0); };
  if (group.version == 2) {
    return less(number_in(group, "memory.current").value_or(0),
                field("active_file") + field("inactive_file") + field("slab_reclaimable"));
  }
  // Version 1 does not split the kernel's memory, most of which is caches of file names that it can drop.
  return less(number_in(group, "memory.usage_in_bytes").value_or(0),
              field("total_active_file") + field("total_inactive_file") +
                  number_in(group, "memory.kmem.usage_in_bytes").value_or(0));
}

void add_cgroup_limits(const Cgroup& group, Bytes own, std::vector<MemoryLimit>& limits) {
  const std::string statistics = read_small_file(group.folder / "memory.stat");
  const Bytes others = less(unreclaimable_in(group, statistics), own);
  const auto add = [&](std::optional<Bytes> limit, std::string_view kind) {
    if (!limit) return;
    std::string origin = fmt::format("the {} of {} on the cgroup {}", kind, format_size(*limit), group.name);
    if (others >= 1_MiB) origin += fmt::format(", where others hold {}", format_size(others));
    limits.push_back({less(*limit, others), origin});
  };
  if (group.version == 2) {
    add(number_in(group, "memory.max"), "limit");
    // Past this one nothing is killed, but the process is slowed to a crawl.
    add(number_in(group, "memory.high"), "throttling limit");
  } else if (group.is_own || number_in(group, "memory.use_hierarchy") != 0U) {
    add(number_in(group, "memory.limit_in_bytes"), "limit");
    // It covers the ancestors that a container hides.
    add(keyed_number(statistics, "hierarchical_memory_limit"), "inherited limit");
  }
}

/// For clusters that enforce memory by polling, not by cgroups. Sizes are in MiB, and 0 is the whole node.
void add_slurm_limits(const Host& host, std::vector<MemoryLimit>& limits) {
  const auto variable = [&](const std::string& name) -> std::size_t {
    constexpr std::uint64_t absurd = 1U << 30U;
    const auto found = host.environment.find(name);
    const std::uint64_t number =
        found == host.environment.end() ? 0 : leading_number(found->second).value_or(0);
    return number < absurd ? number : 0;
  };
  const auto add = [&](const std::string& name, std::size_t count) {
    constexpr std::size_t absurd = std::size_t{1} << 40U;
    const std::size_t mebibytes = variable(name) * count;
    if (mebibytes == 0 || mebibytes >= absurd) return;
    const Bytes size = mebibytes * 1_MiB;
    limits.push_back({size, fmt::format("the {} that SLURM gives the job ({})", format_size(size), name)});
  };
  const std::size_t cores = variable("SLURM_CPUS_ON_NODE");
  add("SLURM_MEM_PER_NODE", 1);
  add("SLURM_MEM_PER_CPU", cores > 0 ? cores : host.allowed_cores);
  add("SLURM_MEM_PER_GPU", variable("SLURM_GPUS_ON_NODE"));
}

MemoryLimit machine_limit(const Host& host, Bytes own) {
  const std::optional<Bytes> available =
      keyed_number(read_small_file(host.root / "proc/meminfo"), "MemAvailable");
  if (!available)
    return {host.physical_memory, fmt::format("the machine's {}", format_size(host.physical_memory))};
  return {*available + own, fmt::format("the {} available on this machine", format_size(*available))};
}

/// `ulimit -v` and `ulimit -d` count what is mapped, resident or not: libraries, MPI's segments, and stacks.
struct AddressSpace {
  /// For what is resident, and for the stacks of threads to come.
  MemoryLimit room;
  Bytes stack = 0;

  /// A fixed share, so that the budget does not depend on the threads.
  std::size_t threads() const { return 1 + room.bytes / 8 / stack; }
  Bytes stacks() const {
    constexpr std::size_t helpers = 3;  // The reader, the writer and a monitor.
    return (threads() + helpers) * stack;
  }
};

std::optional<AddressSpace> address_space(const Host& host) {
  const std::string limits = read_small_file(host.root / "proc/self/limits");
  const std::string status = read_small_file(host.root / "proc/self/status");
  const auto soft_limit = [&](std::string_view name) {
    const std::size_t place = limits.find(name);
    return place == std::string::npos ? std::nullopt
                                      : leading_number(std::string_view(limits).substr(place + name.size()));
  };
  const Bytes stack = std::max<Bytes>(soft_limit("Max stack size").value_or(0), 4_MiB);
  std::optional<AddressSpace> least;
  const auto add = [&](const char* name, const char* mapped, const char* resident, char flag) {
    const std::optional<Bytes> limit = soft_limit(name);
    if (!limit) return;
    const Bytes idle =
        less(keyed_number(status, mapped).value_or(0), keyed_number(status, resident).value_or(0));
    const Bytes room = less(*limit, idle);
    if (least && least->room.bytes <= room) return;
    least = {{room, fmt::format("the {} that 'ulimit -{}' allows, less what is mapped but not resident",
                                format_size(*limit), flag)},
             stack};
  };
  add("Max address space", "VmSize", "VmRSS", 'v');
  add("Max data size", "VmData", "RssAnon", 'd');
  return least;
}

/// The rest of the resident size is mapped files, which count as reclaimable already.
Bytes own_memory(const Host& host) {
  return keyed_number(read_small_file(host.root / "proc/self/status"), "RssAnon").value_or(0);
}

}  // namespace

std::string host_name() {
  utsname system{};
  uname(&system);
  return static_cast<const char*>(system.nodename);
}

std::vector<std::size_t> allowed_cores() {
  // One set holds 1024 cores, and the call fails where the kernel's mask is longer.
  std::array<cpu_set_t, 16> sets{};
  const bool is_known = sched_getaffinity(0, sizeof(sets), sets.data()) == 0;
  const std::size_t count = is_known ? sets.size() * CPU_SETSIZE : std::thread::hardware_concurrency();
  std::vector<std::size_t> cores;
  for (std::size_t core = 0; core < count; ++core) {
    if (!is_known || CPU_ISSET_S(core, sizeof(sets), sets.data())) cores.push_back(core);
  }
  return cores;
}

Host Host::current() {
  Host host{.root = "/",
            .allowed_cores = sinoflow::allowed_cores().size(),
            .physical_memory = static_cast<Bytes>(sysconf(_SC_PHYS_PAGES)) * page_size()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with("SLURM_")) host.environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return host;
}

std::size_t usable_cores(const Host& host) {
  std::size_t cores = host.allowed_cores;
  for (const Cgroup& group : cgroups_of("cpu", host.root))
    cores = std::min(cores, cores_in_quota(group).value_or(cores));
  return std::max<std::size_t>(cores, 1);
}

bool returns_free_pages(const Host& host) {
  constexpr std::size_t free_page_reporting = 5;  // Its bit among a virtio balloon's features.
  std::error_code ignored;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(host.root / "sys/bus/virtio/drivers/virtio_balloon", ignored),
      [](const auto& device) {
        const std::string features = read_small_file(device.path() / "features");
        return features.size() > free_page_reporting && features[free_page_reporting] == '1';
      });
}

MemoryLimit memory_for_growth(const Host& host) {
  MemoryLimit limit = available_memory(host);
  limit.bytes = less(limit.bytes, own_memory(host));
  return limit;
}

MemoryLimit available_memory(const Host& host, std::size_t processes) {
  const Bytes own = own_memory(host);
  std::vector<MemoryLimit> limits{machine_limit(host, own)};
  for (const Cgroup& group : cgroups_of("memory", host.root)) add_cgroup_limits(group, own, limits);
  add_slurm_limits(host, limits);

  MemoryLimit least = std::ranges::min(limits, {}, &MemoryLimit::bytes);
  least.bytes = less(least.bytes, memory_margin(least.bytes)) / processes;
  if (processes > 1) least.origin += fmt::format(", shared by {} ranks", processes);
  const std::optional<MemoryLimit> ulimit = ulimit_memory(host);
  return ulimit && ulimit->bytes < least.bytes ? *ulimit : least;
}

std::optional<MemoryLimit> ulimit_memory(const Host& host) {
  const std::optional<AddressSpace> space = address_space(host);
  if (!space) return std::nullopt;
  const Bytes room = less(space->room.bytes, space->stacks());
  // A store is mapped whole while the one before it still is, though the plan counts only their resident
  // pages. So leases may take twice their size in addresses.
  constexpr Bytes never_leased = 32_MiB;
  const Bytes usable = less(room, memory_margin(room));
  return MemoryLimit{usable - less(usable, never_leased) / 2, space->room.origin};
}

std::size_t threads_within_ulimit(std::size_t wanted, const Host& host) {
  const std::optional<AddressSpace> space = address_space(host);
  return space ? std::min(wanted, space->threads()) : wanted;
}

std::size_t requests_within_ulimit(std::size_t wanted, const Host& host) {
  constexpr std::size_t files_for_each = 16;
  constexpr Bytes addresses_for_each = 32_MiB;
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0)
    wanted = std::min<std::size_t>(wanted, files.rlim_cur / files_for_each);
  const std::optional<AddressSpace> space = address_space(host);
  return space ? std::min(wanted, space->room.bytes / addresses_for_each) : wanted;
}

}  // namespace sinoflow::inline runtime
