#include "engine/report/plan_report.hpp"

#include <fmt/format.h>

#include "engine/sweep/sweep_trace.hpp"
#include "runtime/core/wording.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/shares.hpp"

namespace sinoflow::engine {
namespace {

std::string described(const Volume& volume) {
  return fmt::format("{} x {} x {} {} ({})", volume.shape.angles, volume.shape.rows, volume.shape.columns,
                     name_of(volume.dtype), format_size(volume.bytes()));
}

const PassPlan* probe_of(const SectionPlan& section, std::size_t step) {
  if (section.has_branches()) return &section.probes[step - section.steps.begin];
  for (const PassPlan& probe : section.probes) {
    if (probe.stages.back().does(step)) return &probe;
  }
  return nullptr;
}

std::size_t sampled_slices(const PassPlan& probe) {
  std::size_t count = 0;
  for (const Range run : probe.runs) count += run.size();
  return count;
}

/// The stage that runs a step's method. An exporter has none.
const StagePlan* stage_of(const SectionPlan& section, std::size_t step) {
  const PassPlan* const probe = probe_of(section, step);
  const PassPlan& pass = probe != nullptr ? *probe : section.pass ? *section.pass : section.probes.back();
  for (const StagePlan& stage : pass.stages) {
    if (stage.does(step)) return &stage;
  }
  return nullptr;
}

/// The slices that a step works on at once.
std::size_t batch_of(const SectionPlan& section, std::size_t step) {
  const StagePlan* const stage = stage_of(section, step);
  return stage == nullptr ? section.pass->writing.block : std::min(stage->batch, stage->slices.size());
}

bool is_on_device(const SectionPlan& section, std::size_t step) {
  const StagePlan* const stage = stage_of(section, step);
  return stage != nullptr && stage->uses_device();
}

std::string described(const Leases& leases) {
  std::vector<std::string> shares;
  for (const Leases::Item& item : leases.items) shares.push_back(item.owner + " " + format_size(item.bytes));
  return fmt::format("{}: {}{}", format_size(leases.total()), listed(shares, "and"),
                     leases.overlap > 0 ? ", less " + format_size(leases.overlap) +
                                              " that the store frees before the blocks fill"
                                        : "");
}

std::string origin_of(const Plan& plan, std::size_t section) {
  if (section == 0) return "the scan";
  if (plan.sections[section - 1].store) return "the store";
  return plan.trace[plan.sections[section].repeated.begin - 1].step->saved_as.value();
}

std::string swept_step_in_words(const Plan& plan) {
  const Sweep& sweep = *sweep_of(plan);
  return fmt::format("{}, for {} of '{}'", plan.trace[branches_of(plan.trace).begin].step->name.method,
                     counted(sweep.values.size(), "value"), sweep.parameter);
}

/// In the preview.
std::size_t row_of_sweep(const Plan& plan) {
  return plan.trace[branches_of(plan.trace).end].input.row_in_preview(0);
}

Bytes cached_bytes(const Plan& plan, std::size_t section) {
  const std::optional<BandLayout> part = held_part(plan, section, 0);
  return part ? part->memory_bytes() : 0;
}

std::string section_as_text(const Plan& plan, std::size_t index) {
  const SectionPlan& section = plan.sections[index];
  std::string text =
      fmt::format("Section {} of {}, by {}\n", index + 1, plan.sections.size(), name_of(section.pattern));
  const auto line = [&](std::string_view label, const std::string& what) {
    text += fmt::format("  {:<9}{}\n", label, what);
  };
  if (section.pass) {
    const RingPlan& ring = section.pass->reading;
    line("reads", fmt::format("{}, in blocks of {}{}, into {}", origin_of(plan, index),
                              ring.first_block > 0 ? fmt::format("{} to ", ring.first_block) : "",
                              counted(ring.block, "slice"), counted(ring.depth, "buffer")));
  }
  for (std::size_t step = section.repeated.begin; step < section.repeated.end; ++step) {
    if (plan.trace[step].changes_data()) line("repeats", plan.trace[step].step->name.method);
  }
  if (section.has_branches()) {
    line("sweeps",
         swept_step_in_words(plan) + (is_on_device(section, section.steps.begin) ? ", on the GPU" : ""));
  }
  for (std::size_t step = section.steps.begin; !section.has_branches() && step < section.steps.end; ++step) {
    const PassPlan* const probe = probe_of(section, step);
    line(probe != nullptr ? "probes" : "runs",
         fmt::format("{:<30} {}", plan.trace[step].step->name.method,
                     probe != nullptr
                         ? "before the pass, on " + counted(sampled_slices(*probe), name_of(probe->pattern))
                         : counted(batch_of(section, step), "slice") + " at a time" +
                               (is_on_device(section, step) ? ", on the GPU" : "")));
  }
  for (const Output& output : section.outputs()) {
    line("writes",
         fmt::format("{}: {}", output.name(plan.trace), described(plan.trace[output.step].output())));
  }
  if (section.pass && (section.store || !section.pass->outputs.empty())) {
    line("passes", fmt::format("on blocks of {}, from {}", counted(section.pass->writing.block, "slice"),
                               counted(section.pass->writing.depth, "buffer")));
  }
  if (section.cached_slices > 0)
    line("keeps", fmt::format("{} of the result in memory too: {}", counted(section.cached_slices, "slice"),
                              format_size(cached_bytes(plan, index))));
  if (section.store) {
    line("stores", fmt::format("{}{}: {} in memory, {} in a scratch file", described(section.store->volume),
                               plan.ranks > 1 ? " on a rank" : "", format_size(section.store->memory_bytes()),
                               format_size(section.store->file_bytes())));
  }
  line("leases", described(section_leases(plan, index)));
  if (const Leases leases = device_leases(section, plan.trace); leases.total() > 0)
    line("GPU", described(leases));
  return text;
}

Value store_as_value(const Plan& plan, std::size_t index) {
  const SectionPlan& section = plan.sections[index];
  if (section.handoff == Handoff::none) return {};
  if (!section.store)
    return Value::Map{
        {"kind", "saved_result"}, {"memory_bytes", cached_bytes(plan, index)}, {"spilled_bytes", 0}};
  return Value::Map{{"kind", "bands"},
                    {"memory_bytes", section.store->memory_bytes()},
                    {"spilled_bytes", section.store->file_bytes()}};
}

Value section_as_value(const Plan& plan, std::size_t index) {
  const SectionPlan& section = plan.sections[index];
  Value::List methods;
  for (std::size_t step = section.steps.begin; step < section.steps.end; ++step) {
    methods.emplace_back(Value::Map{{"method", plan.trace[step].step->name.method},
                                    {"id", plan.trace[step].step->id},
                                    {"device", is_on_device(section, step) ? "cuda" : "cpu"},
                                    {"probe", !section.has_branches() && probe_of(section, step) != nullptr},
                                    {"batch_slices", batch_of(section, step)}});
  }
  return Value::Map{{"pattern", std::string(name_of(section.pattern))},
                    {"methods", methods},
                    {"read_block_slices", section.pass ? section.pass->reading.block : 0},
                    {"write_block_slices", section.pass ? section.pass->writing.block : 0},
                    {"read_buffers", section.pass ? section.pass->reading.depth : 0},
                    {"write_buffers", section.pass ? section.pass->writing.depth : 0},
                    {"store", store_as_value(plan, index)},
                    {"peak_leased_bytes", section_leases(plan, index).total()},
                    {"peak_device_bytes", device_leases(section, plan.trace).total()}};
}

}  // namespace

std::string section_title(const Plan& plan, std::size_t section) {
  const Range steps = plan.sections[section].steps;
  std::string methods;
  for (std::size_t step = steps.begin; step < steps.end; ++step) {
    methods += (methods.empty() ? "" : ", ") + plan.trace[step].step->name.method;
  }
  if (plan.sections[section].has_branches()) methods = swept_step_in_words(plan);
  return fmt::format("Section {} of {}, by {}: {}", section + 1, plan.sections.size(),
                     name_of(plan.sections[section].pattern), methods.empty() ? "reading the scan" : methods);
}

std::string sweep_as_text(const Plan& plan) {
  const Volume& scan = plan.scan.volume;
  return fmt::format("A sweep of row {} of the preview, from rows {} to {}. It writes images alone.",
                     row_of_sweep(plan), scan.row_in_preview(0), scan.row_in_preview(scan.shape.rows - 1));
}

Value sweep_as_value(const Plan& plan) {
  const Sweep* const sweep = sweep_of(plan);
  if (sweep == nullptr) return {};
  return Value::Map{{"id", plan.trace[branches_of(plan.trace).begin].step->id},
                    {"parameter", sweep->parameter},
                    {"values", sweep->values},
                    {"row", row_of_sweep(plan)},
                    {"loaded_rows", plan.scan.volume.shape.rows}};
}

std::string plan_as_text(const Plan& plan) {
  std::string text = fmt::format("Scan: {}\n", described(plan.scan.volume));
  for (const std::string& note : plan.scan.notes) text += "  " + note + "\n";
  text += "\n";
  if (sweep_of(plan) != nullptr) text += sweep_as_text(plan) + "\n\n";
  for (std::size_t section = 0; section < plan.sections.size(); ++section)
    text += section_as_text(plan, section) + "\n";
  if (plan.ranks > 1)
    text += fmt::format("Ranks:         {}, each with these threads, this memory and this scratch disk\n",
                        plan.ranks);
  text += fmt::format("Threads:       {}\n", plan.workers);
  text += fmt::format("I/O streams:   up to {}\n", plan.io_limits().streams());
  text += fmt::format("Peak memory:   {} of a budget of {}, with {} for the program and its libraries\n",
                      format_size(plan.peak), format_size(plan.budget), format_size(plan.allowance));
  text += fmt::format("Least budget:  --max-memory {}\n", size_as_flag(plan.least));
  if (plan.device_peak > 0) {
    text += fmt::format("GPU memory:    {} of a budget of {}; the least is --max-gpu-memory {}\n",
                        format_size(plan.device_peak), format_size(plan.device_budget),
                        size_as_flag(plan.device_least));
  }
  text += fmt::format("Scratch disk:  {}\n", format_size(plan.scratch_disk));
  text += fmt::format("Output disk:   {}\n", format_size(plan.output_disk));
  return text;
}

Value plan_as_value(const Plan& plan) {
  Value::List sections;
  for (std::size_t section = 0; section < plan.sections.size(); ++section) {
    sections.push_back(section_as_value(plan, section));
  }
  return Value::Map{{"format_version", plan_format_version},
                    {"ranks", plan.ranks},
                    {"threads", plan.workers},
                    {"io_streams", plan.io_limits().streams()},
                    {"budget_bytes", plan.budget},
                    {"peak_bytes", plan.peak},
                    {"least_bytes", plan.least},
                    {"device_budget_bytes", plan.device_budget},
                    {"device_peak_bytes", plan.device_peak},
                    {"device_least_bytes", plan.device_least},
                    {"scratch_disk_bytes", plan.scratch_disk},
                    {"output_disk_bytes", plan.output_disk},
                    {"sweep", sweep_as_value(plan)},
                    {"sections", sections}};
}

}  // namespace sinoflow::engine
