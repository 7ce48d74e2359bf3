// As memory_model.hpp, for the device's memory.
#pragma once

#include "runtime/device/value_counts.hpp"
#include "runtime/plan/memory_model.hpp"

namespace sinoflow {

/// One ValueCounts for the slices that count, and one for their halo.
inline constexpr Bytes cleaning_counter_bytes = 2 * sizeof(ValueCounts);

/// Of a stage that uploads or downloads.
Bytes slot_bytes(const StagePlan& stage, Pattern pattern);
Bytes device_scratch_bytes(const PassPlan& pass, const Trace& trace);

/// At the peak of a section, its probes included. Nothing stays on the device between sections.
Leases device_leases(const SectionPlan& section, const Trace& trace);

}  // namespace sinoflow
