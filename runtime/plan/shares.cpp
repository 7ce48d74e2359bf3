#include "runtime/plan/shares.hpp"

#include <algorithm>
#include <numeric>

namespace sinoflow::inline runtime {
namespace {

/// A share ends at a multiple of this.
std::size_t granule_of_shares(const SectionPlan& section, const Plan& plan, std::size_t slices) {
  if (!section.pass) return 1;
  std::size_t granule = section.pass->slab();
  for (const Output& output : section.pass->all_outputs())
    granule = std::min(std::lcm(granule, output.granule(plan.trace)), slices);
  // Two ranks should not decode one chunk, unless that leaves the shares too uneven.
  constexpr std::size_t least_chunks_in_share = 4;
  const std::size_t with_chunks = std::lcm(granule, plan.scan.access[section.pattern].granule);
  const bool reads_scan = plan.sections.empty();
  return reads_scan && with_chunks * least_chunks_in_share * plan.ranks <= slices ? with_chunks : granule;
}

/// An observer adds up each run of its sample in order, so one rank must see all of it.
std::vector<Range> indivisible_runs(const SectionPlan& section, const Trace& trace) {
  std::vector<Range> runs;
  for (std::size_t step = section.steps.begin; section.pass && step < section.steps.end; ++step) {
    const std::optional<Sample>& sample = trace[step].needs.sample;
    const auto does_it = [step](const StagePlan& stage) { return stage.does(step); };
    if (sample && sample->pattern == section.pattern && std::ranges::any_of(section.pass->stages, does_it))
      runs.insert(runs.end(), sample->runs.begin(), sample->runs.end());
  }
  std::ranges::sort(runs, {}, &Range::begin);
  return runs;
}

Range input_of(const SectionPlan& section, std::size_t rank) {
  const Range slices = section.shares[rank].slices;
  Range input = section.pass && !slices.empty() ? section.pass->made_for(slices) : Range{};
  for (const PassPlan& probe : section.probes) {
    for (const Range run : probe.runs) {
      if (probe.pattern == section.pattern && takes_run(section, rank, probe, run))
        input = input.hull(probe.made_for(run));
    }
  }
  return input;
}

}  // namespace

void assign_shares(SectionPlan& section, const Plan& plan) {
  const PassPlan& any_pass = section.pass ? *section.pass : section.probes.front();
  const std::size_t slices = any_pass.stages.front().input.shape.slices(section.pattern);
  if (plan.ranks == 1) {
    section.shares = {{{0, slices}, {0, slices}}};
    return;
  }
  const std::size_t granule = granule_of_shares(section, plan, slices);
  const std::vector<Range> indivisible = indivisible_runs(section, plan.trace);
  std::vector<Range> made;
  for (std::size_t begin = 0; made.size() < plan.ranks; begin = made.back().end) {
    std::size_t end =
        begin + divide_up(divide_up(slices - begin, granule), plan.ranks - made.size()) * granule;
    for (const Range run : indivisible) {
      if (run.begin < end && end < run.end) end = round_up(run.end, granule);
    }
    made.push_back({begin, std::min(end, slices)});
    section.shares.push_back({.slices = made.back()});
  }
  for (std::size_t rank = 0; rank < plan.ranks; ++rank) section.shares[rank].input = input_of(section, rank);
  if (section.pass) section.pass->size_for_longest(made);
}

bool takes_run(const SectionPlan& section, std::size_t rank, const PassPlan& probe, Range run) {
  // Only the scan is read in two patterns, and every rank can read all of that.
  return probe.pattern == section.pattern ? section.shares[rank].slices.contains(run.begin) : rank == 0;
}

BandLayout store_part(const Plan& plan, std::size_t section, std::size_t rank) {
  BandLayout part = plan.sections[section].store.value();
  const Range slices = plan.sections[section + 1].shares[rank].input;
  part.volume.shape = part.volume.shape.with_slices(part.read, slices.size());
  part.origin = slices.begin;
  return part;
}

std::optional<BandLayout> held_part(const Plan& plan, std::size_t section, std::size_t rank) {
  const SectionPlan& current = plan.sections[section];
  if (current.store) return store_part(plan, section, rank);
  if (current.cached_slices == 0) return std::nullopt;
  const SectionPlan& next = plan.sections[section + 1];
  const Range common = current.shares[rank].slices.overlap(next.shares[rank].input);
  const std::size_t slices = std::min(common.size(), current.cached_slices);
  Volume volume = plan.trace[next.repeated.begin - 1].output();
  volume.shape = volume.shape.with_slices(current.pattern, slices);
  return BandLayout{.volume = volume,
                    .written = current.pattern,
                    .read = current.pattern,
                    .bands_in_memory = slices,
                    .pages = Pages::huge,
                    .origin = common.begin};
}

Bytes spilled_bytes(const Plan& plan, std::size_t section) {
  Bytes total = 0;
  for (std::size_t rank = 0; rank < plan.ranks; ++rank) total += store_part(plan, section, rank).file_bytes();
  return total;
}

}  // namespace sinoflow::inline runtime
