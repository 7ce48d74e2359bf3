#include "runtime/plan/device_model.hpp"

#include <algorithm>

#include "runtime/device/device_buffer.hpp"

namespace sinoflow {
namespace {

/// The step whose device method a stage runs, if it does.
const TracedStep* device_step(const StagePlan& stage, const Trace& trace) {
  const bool has_one = stage.kind == StagePlan::Kind::device && stage.operations.front().is_method();
  return has_one ? &trace[stage.operations.front().step] : nullptr;
}

Leases pass_leases(const PassPlan& pass, const Trace& trace) {
  Leases leases;
  for (std::size_t index = 0; index < pass.stages.size(); ++index) {
    const StagePlan& stage = pass.stages[index];
    if (stage.reads_device()) leases.add(owners::blocks, DeviceBuffer::cost(window_bytes(pass, index)));
    if (const TracedStep* const step = device_step(stage, trace)) {
      leases.add(tables_owner(*step->step),
                 DeviceBuffer::cost(step->device_method->footprint(stage.batch).tables));
    } else if (stage.kind == StagePlan::Kind::upload || stage.kind == StagePlan::Kind::download) {
      leases.add(owners::blocks, DeviceBuffer::cost(slot_bytes(stage, pass.pattern)));
    } else if (stage.kind == StagePlan::Kind::device &&
               stage.operations.front().kind == LineOperation::Kind::clean) {
      leases.add(owners::counters, DeviceBuffer::cost(cleaning_counter_bytes));
    }
  }
  leases.add(owners::scratch, DeviceBuffer::cost(device_scratch_bytes(pass, trace)));
  return leases;
}

}  // namespace

Bytes slot_bytes(const StagePlan& stage, Pattern pattern) {
  return std::min(stage.batch, stage.slices.size()) * stage.input.slice_stride(pattern);
}

Bytes device_scratch_bytes(const PassPlan& pass, const Trace& trace) {
  Bytes largest = 0;
  for (const StagePlan& stage : pass.stages) {
    const TracedStep* const step = device_step(stage, trace);
    if (step != nullptr) largest = std::max(largest, step->device_method->footprint(stage.batch).scratch);
  }
  return largest;
}

Leases device_leases(const SectionPlan& section, const Trace& trace) {
  std::vector<Leases> all{section.pass ? pass_leases(*section.pass, trace) : Leases{}};
  for (const PassPlan& probe : section.probes) all.push_back(pass_leases(probe, trace));
  return std::ranges::max(all, {}, &Leases::total);
}

}  // namespace sinoflow
