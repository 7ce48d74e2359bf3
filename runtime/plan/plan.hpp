#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/plan/band_layout.hpp"
#include "runtime/plan/pass_plan.hpp"
#include "runtime/plan/sections.hpp"

namespace sinoflow::inline runtime {

/// A thread's touched stack, and what the allocators keep for it.
inline constexpr Bytes allowance_per_worker = 512_KiB;

inline constexpr std::size_t usual_max_slices = 64;

struct DeviceResources {
  /// The bound on what the job allocates on the device.
  Bytes max_memory = 0;
  /// As `Resources::memory_origin`.
  std::string memory_origin = "--max-gpu-memory is";
  /// Of that, it takes only the least in which it runs.
  bool takes_least = false;
  /// A section that does not fit is refused, rather than run on the CPU.
  bool is_required = false;
};

/// What a saved result of a volume leases while it is written, and while the next section reads it.
using SavingBytes = std::function<Bytes(const Volume&, Pattern, const IoLimits&)>;

struct Plan;

/// Memory that a BlockObserver holds throughout a run, outside the run's leases.
struct Reservation {
  /// Its name where a budget is refused.
  std::string owner;
  /// Called once, when the plan has its sections and stages but not yet their sizes.
  std::function<Bytes(const Plan&)> bytes = [](const Plan&) { return Bytes{0}; };
};

/// What a job may use.
struct Resources {
  /// The bound on the process's resident size. Without one, the least in which the job runs.
  std::optional<Bytes> max_memory;
  /// Where that bound comes from, to follow "but" in a message, as in "--max-memory is".
  std::string memory_origin = "--max-memory is";
  std::size_t threads = 1;
  /// The requests that may wait for the storage, besides one for each thread.
  std::size_t waiting_requests = 0;

  /// The processes that share the run. Each has these resources. Branches cannot be shared.
  std::size_t ranks = 1;
  /// The run goes on from what an earlier attempt has left.
  bool resumes = false;
  /// Ranks cannot write saved results of this format side by side, so each takes its disk space twice.
  bool relays_results = false;
  /// The most slices in a block, but for the thick ones.
  std::size_t max_slices = usual_max_slices;
  /// Spare memory goes to thick blocks of the scan, and to a saved result that the next section reads. Where
  /// the storage is faster than fresh memory, that would be a loss.
  bool thickens_reads = false;
  bool caches_results = false;
  /// The results lie in tmpfs.
  bool maps_results = false;
  /// False where the scratch folder is itself in memory, so that spilling would gain nothing.
  bool can_spill = true;
  /// The program, its libraries and their small allocations, which no lease covers.
  Bytes library_allowance = 0;
  /// The peak that opening the scan has brought already. No plan can be below it.
  Bytes opening_peak = 0;
  std::optional<DeviceResources> device;
  Reservation observer;
  SavingBytes saving_bytes = [](const Volume&, Pattern, const IoLimits&) { return Bytes{0}; };
};

/// One rank's part in a section.
struct Share {
  /// What it makes. It may be empty.
  Range slices;
  /// What it reads for those, and for its probes.
  Range input;
};

struct SectionPlan {
  Range steps;
  Pattern pattern = Pattern::projection;
  /// The passes that take only a sample. A section of branches has one for each, and no other pass.
  std::vector<PassPlan> probes;
  std::optional<PassPlan> pass;
  Handoff handoff = Handoff::none;
  /// For Handoff::store: the largest part that a rank holds.
  std::optional<BandLayout> store;
  /// For Handoff::saved_result: the first slices of each rank's share that stay in memory too.
  std::size_t cached_slices = 0;
  /// As `SectionOutline::repeated`.
  Range repeated;
  /// One for each rank. The pass is sized for the longest.
  std::vector<Share> shares;

  bool uses_device() const {
    return (pass && pass->uses_device()) || std::ranges::any_of(probes, &PassPlan::uses_device);
  }
  bool has_branches() const { return !pass && handoff == Handoff::store; }
  std::vector<Output> outputs() const { return pass ? pass->all_outputs() : std::vector<Output>{}; }
};

/// The averaged dark and flats, as one or more steps see them.
struct ReferenceSet {
  std::vector<std::size_t> users;
  /// The last section that holds one.
  std::size_t last_use = 0;
  /// The dark included.
  std::size_t images = 2;
};

/// All that is decided before a run. It borrows from the pipeline.
struct Plan {
  ScanLayout scan;
  Trace trace;
  std::vector<ReferenceSet> references;
  std::vector<SectionPlan> sections;
  std::size_t workers = 1;
  /// As `IoLimits` has them.
  std::size_t waiting_requests = 0;
  std::size_t mappings = 0;
  /// The threads, the memory and the scratch disk are those of each.
  std::size_t ranks = 1;
  SavingBytes saving_bytes;
  bool resumes = false;

  Bytes budget = 0;
  Bytes peak_leased = 0;
  /// The part of that which is set aside for reading what an earlier attempt has left.
  Bytes spare = 0;
  /// The most that is resident at once.
  Bytes peak = 0;
  /// The smallest budget in which the job runs.
  Bytes least = 0;
  /// What is resident outside the leases.
  Bytes allowance = 0;
  /// The part of that which `Resources::observer` reserves.
  Bytes reserved = 0;
  /// The same three for the device. With the least, no section has to fall back on the CPU.
  Bytes device_budget = 0;
  Bytes device_peak = 0;
  Bytes device_least = 0;
  /// The most that scratch files hold at once.
  Bytes scratch_disk = 0;
  Bytes output_disk = 0;
  std::vector<std::string> warnings;

  bool uses_device() const { return std::ranges::any_of(sections, &SectionPlan::uses_device); }
  IoLimits io_limits() const { return {workers, waiting_requests, mappings}; }
};

}  // namespace sinoflow::inline runtime
