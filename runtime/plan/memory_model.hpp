#pragma once

#include <string>
#include <vector>

#include "runtime/core/budget.hpp"
#include "runtime/device/value_counts.hpp"
#include "runtime/plan/plan.hpp"

namespace sinoflow::inline runtime {

/// What is leased at the peak of some part of a run.
struct Leases {
  struct Item {
    std::string owner;
    Bytes bytes;
  };

  std::vector<Item> items;
  /// Of the blocks, what is first touched only once the input store has freed as much. The total leaves it
  /// out.
  Bytes overlap = 0;

  void add(std::string owner, Bytes bytes);
  Bytes total() const;
  Bytes held_by(std::string_view owner) const;
};

// The sizes of a pass's buffers. The runner leases by these functions, and the planner adds them up.
std::vector<Bytes> reading_buffer_bytes(const PassPlan& pass);
Bytes writing_block_bytes(const PassPlan& pass);
Bytes window_bytes(const PassPlan& pass, std::size_t stage);
/// What a stage of fused line operations needs besides its methods' tables.
Footprint line_stage_footprint(const StagePlan& stage);
/// The stages take turns, so they share one scratch buffer, named after the method that needs most of it.
Leases::Item scratch_lease(const PassPlan& pass, const Trace& trace, std::size_t workers);
inline std::string tables_owner(const Step& step) {
  return step.name.method + " " + step.entry->about.tables_label;
}

// For the store that a section fills, on any rank.
Bytes store_staging_bytes(const Plan& plan, std::size_t section);
/// Where another rank's part of a block arrives.
Bytes exchange_bytes(const Plan& plan, std::size_t section);

/// The blocks that a pass has read by the time that it has touched all of its buffers. `Leases::overlap`
/// holds only if, until then, each buffer that the pass gives back is filled again before it goes on.
std::size_t blocks_to_fill_buffers(const PassPlan& pass);

/// For each probe of a section, and then for its pass. They run one after another.
std::vector<Leases> leases_by_pass(const Plan& plan, std::size_t section);
/// The largest of those.
Leases section_leases(const Plan& plan, std::size_t section);

// The same for the device's memory.

/// One ValueCounts for the slices that count, and one for their halo.
inline constexpr Bytes cleaning_counter_bytes = 2 * sizeof(ValueCounts);

/// Of a stage that uploads or downloads.
Bytes slot_bytes(const StagePlan& stage, Pattern pattern);
Bytes device_scratch_bytes(const PassPlan& pass, const Trace& trace);

/// At the peak of a section, its probes included. Nothing stays on the device between sections.
Leases device_leases(const SectionPlan& section, const Trace& trace);

}  // namespace sinoflow::inline runtime
