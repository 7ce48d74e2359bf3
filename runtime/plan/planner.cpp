#include "runtime/plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "runtime/host/sizes.hpp"
#include "runtime/plan/fitting.hpp"
#include "runtime/plan/memory_model.hpp"
#include "runtime/plan/reference_plan.hpp"
#include "runtime/plan/review.hpp"
#include "runtime/plan/shares.hpp"

namespace sinoflow::inline runtime {
namespace {

/// An upper bound on a saved file's own structure, and on the padding of each slice in it.
constexpr Bytes saved_file_overhead = 256_KiB;
constexpr Bytes saved_slice_overhead = 256;
/// Enough to read a scratch file and a saved result in large requests.
constexpr Bytes spare_for_resuming = 8_MiB;

/// A table of leases, the largest first.
std::string itemised(Leases leases) {
  std::ranges::stable_sort(leases.items, std::greater(), &Leases::Item::bytes);
  std::string table;
  for (const Leases::Item& item : leases.items)
    table += fmt::format("\n    {:<40}{:>10}", item.owner, format_size(item.bytes));
  return table;
}

std::string slice_by_slice(std::size_t index, const SectionPlan& section) {
  const bool has_slab = section.pass && std::ranges::any_of(section.pass->stages, &StagePlan::has_slab);
  return fmt::format("Section {} ({}), one {} at a time", index + 1, name_of(section.pattern),
                     has_slab ? "slab" : "slice");
}

SectionPlan smallest_section(const Plan& plan, const SectionOutline& outline, bool on_device, bool resumes) {
  SectionPlan section{.steps = outline.steps,
                      .pattern = outline.pattern,
                      .handoff = outline.handoff,
                      .repeated = outline.repeated};
  for (const std::size_t step : outline.probes)
    section.probes.push_back(outline_probe(plan.trace, outline, step, on_device));
  if (outline.has_pass) {
    const std::size_t first = outline.repeated.begin;
    section.pass = outline_pass(plan.trace, first == 0 ? plan.scan.volume : plan.trace[first].input, outline,
                                on_device, resumes);
  }
  assign_shares(section, plan);
  return section;
}

/// The next section: on the device if there is one, unless it does not fit there and need not.
SectionPlan placed_section(Plan& plan, const SectionOutline& outline, const Resources& resources) {
  const std::optional<DeviceResources>& device = resources.device;
  SectionPlan section = smallest_section(plan, outline, device.has_value(), resources.resumes);
  const Bytes needed = device_leases(section, plan.trace).total();
  plan.device_least = std::max(plan.device_least, needed);
  if (!device || device->is_required || needed <= device->max_memory) return section;
  plan.warnings.push_back(fmt::format("section {} runs on the CPU: it needs {} on the GPU, but {} {}",
                                      plan.sections.size() + 1, format_size_above(needed, device->max_memory),
                                      device->memory_origin, format_size(device->max_memory)));
  return smallest_section(plan, outline, false, resources.resumes);
}

void set_device_budget(Plan& plan, const DeviceResources& device) {
  plan.device_budget =
      device.takes_least ? std::min(plan.device_least, device.max_memory) : device.max_memory;
  if (!device.is_required || plan.device_least <= device.max_memory) return;
  std::size_t index = 0;
  while (device_leases(plan.sections[index], plan.trace).total() < plan.device_least) ++index;
  throw Error(
      fmt::format("this pipeline needs {} on the GPU, but {} {}\n  {}:{}",
                  format_size_above(plan.device_least, device.max_memory), device.memory_origin,
                  format_size(device.max_memory), slice_by_slice(index, plan.sections[index]),
                  itemised(device_leases(plan.sections[index], plan.trace))),
      fmt::format(
          "The least that will do is --max-gpu-memory {}. With --device auto, that section runs on the CPU.",
          size_as_flag(plan.device_least)));
}

BandLayout smallest_store(const Plan& plan, std::size_t index, const Resources& resources) {
  const SectionPlan& section = plan.sections[index];
  const SectionPlan& next = plan.sections[index + 1];
  BandLayout store{.volume = plan.trace[section.steps.end].input,
                   .written = section.has_branches() ? Pattern::sinogram : section.pattern,
                   .read = next.pattern,
                   .bands_in_memory = resources.can_spill ? 0 : std::numeric_limits<std::size_t>::max(),
                   .writers = plan.ranks};
  const Share largest =
      std::ranges::max(next.shares, {}, [](const Share& share) { return share.input.size(); });
  store.volume.shape = store.volume.shape.with_slices(store.read, largest.input.size());
  // Huge pages fill ten times as fast. But a transposing store touches all of them early on, which would
  // double the peak while the store before it is still being emptied.
  const bool follows_store = index > 0 && plan.sections[index - 1].store;
  store.pages = store.transposes() && follows_store ? Pages::small : Pages::huge;
  return store;
}

void add_smallest_sections(Plan& plan, const Resources& resources) {
  for (const SectionOutline& outline : cut_into_sections(plan.trace, plan.scan))
    plan.sections.push_back(placed_section(plan, outline, resources));
  for (std::size_t index = 0; index < plan.sections.size(); ++index) {
    if (plan.sections[index].handoff == Handoff::store)
      plan.sections[index].store = smallest_store(plan, index, resources);
  }
}

/// The part of a run that leases the most.
struct PeakPhase {
  std::string title;
  Leases leases;
};

PeakPhase peak_phase(const Plan& plan) {
  PeakPhase peak{"While the darks and flats are prepared", reference_leases(plan)};
  for (std::size_t section = 0; section < plan.sections.size(); ++section) {
    Leases leases = section_leases(plan, section);
    if (leases.total() < peak.leases.total()) continue;
    peak = {slice_by_slice(section, plan.sections[section]), std::move(leases)};
  }
  return peak;
}

[[noreturn]] void refuse_budget(const Plan& plan, const Resources& resources) {
  PeakPhase peak = peak_phase(plan);
  peak.leases.add(resources.observer.owner, plan.reserved);
  peak.leases.add("program and libraries", allowance_for(plan, resources) - plan.reserved);
  if (peak.leases.total() < resources.opening_peak) {
    peak = {"While the scan is opened and surveyed",
            {{{"its tables, and the libraries", resources.opening_peak}}}};
  }
  const std::string cause =
      fmt::format("this pipeline needs {}, but {} {}\n  {}:{}", format_size_above(plan.least, plan.budget),
                  resources.memory_origin, format_size(plan.budget), peak.title, itemised(peak.leases));
  std::string hint =
      fmt::format("The least that will do is --max-memory {}. Or crop the scan with the loader's 'preview'.",
                  size_as_flag(plan.least));
  if (peak.leases.held_by(owners::stores) > 0)
    hint += "\n  The scratch folder is in memory; with --reslice-dir on a disk, the stores can go there.";
  throw Error(cause, hint);
}

Bytes disk_for(const Output& output, const Trace& trace, Pattern pattern, bool relays_results) {
  const TracedStep& step = trace[output.step];
  if (output.kind == Output::Kind::exported) return step.exporter().describe().disk;
  const Volume& volume = step.output();
  const Bytes slice = round_up(volume.slice_bytes(pattern), io_alignment) + saved_slice_overhead;
  const Bytes file =
      saved_file_overhead + volume.angles.size() * sizeof(double) + volume.shape.slices(pattern) * slice;
  return relays_results ? 2 * file : file;
}

void count_disk(Plan& plan, const Resources& resources) {
  Bytes previous_scratch = 0;
  for (const SectionPlan& section : plan.sections) {
    const Bytes scratch =
        section.store && section.store->spills() ? section.store->file_bytes() + saved_file_overhead : 0;
    plan.scratch_disk = std::max(plan.scratch_disk, previous_scratch + scratch);
    previous_scratch = scratch;
    for (const Output& output : section.outputs())
      plan.output_disk += disk_for(output, plan.trace, section.pattern, resources.relays_results);
  }
}

}  // namespace

Plan make_plan(const Pipeline& pipeline, const ScanLayout& scan, const Resources& resources) {
  return make_plan(trace_pipeline(pipeline, scan.volume, resources.device.has_value()), scan, resources);
}

Plan make_plan(Trace trace, const ScanLayout& scan, const Resources& resources) {
  Plan plan{.scan = scan, .trace = std::move(trace)};
  plan.ranks = resources.ranks;
  plan.resumes = resources.resumes;
  plan.saving_bytes = resources.saving_bytes;
  check_steps_together(plan.trace);
  add_smallest_sections(plan, resources);
  if (resources.device) set_device_budget(plan, *resources.device);
  plan.references = plan_references(plan);
  plan.reserved = resources.observer.bytes(plan);

  plan.least =
      std::max(resources.opening_peak, allowance_for(plan, resources) + peak_phase(plan).leases.total());
  plan.budget = resources.max_memory.value_or(plan.least);
  if (plan.budget < plan.least) refuse_budget(plan, resources);

  if (resources.resumes) plan.spare = std::min(spare_for_resuming, plan.budget - plan.least);
  fit_to_budget(plan, resources);
  plan.allowance = allowance_for(plan, resources);
  plan.peak_leased = peak_phase(plan).leases.total() + plan.spare;
  plan.peak = std::max(resources.opening_peak, plan.allowance + plan.peak_leased);
  for (const SectionPlan& section : plan.sections) {
    plan.device_peak = std::max(plan.device_peak, device_leases(section, plan.trace).total());
  }
  count_disk(plan, resources);
  add_warnings(plan);
  return plan;
}

}  // namespace sinoflow::inline runtime
