#include "runtime/plan/reference_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/buffer.hpp"

namespace sinoflow {
namespace {

void check_same_pixels(const Shape& data, const Shape& image) {
  if (data.rows == image.rows && data.columns == image.columns) return;
  throw Error(fmt::format("the data have {} x {} pixels here, but the darks and flats have {} x {}",
                          data.rows, data.columns, image.rows, image.columns),
              "Move this step in front of the one that changes the shape.");
}

void check_user(const Plan& plan, std::size_t user) {
  const TracedStep& step = plan.trace[user];
  const Volume& scan = plan.scan.volume;
  const Range swept = swept_steps(plan.trace);
  if (user >= swept.end) check_same_pixels(plan.trace[swept.begin].output().shape, scan.shape);
  check_same_pixels(step.input.shape, reference_image(plan, user).shape);
  const Averaging averaging = step.needs.averaging;
  if (averaging.at_one_exposure && !plan.scan.exposure_fault.empty()) {
    throw Error(plan.scan.exposure_fault,
                "To go without it, give the loader 'ignore_recorded: [count_time]' or '[ring_current]'.");
  }
  if (((averaging.by_run && scan.flat_runs > 1) || averaging.at_one_exposure) &&
      step.input.shape.angles != scan.shape.angles) {
    throw Error(fmt::format("the data have {} projections here, but the flats were taken among {}",
                            step.input.shape.angles, scan.shape.angles),
                "Move this step in front of the one that changes their number.");
  }
}

/// What making a set takes besides the set itself.
Bytes working_bytes(const Plan& plan, const ReferenceSet& set) {
  const bool by_median = plan.trace[set.user].needs.averaging.by_median;
  Bytes most = (by_median ? plan.scan.taking_medians : plan.scan.averaging).total(plan.workers);
  const Range swept = swept_steps(plan.trace);
  for (std::size_t step = 0; step < (swept.contains(set.user) ? swept.begin : set.user); ++step) {
    if (!plan.trace[step].needs.filters_references) continue;
    const Footprint footprint = reference_filter_footprint(plan, step);
    most = std::max(most, Buffer::cost(reference_image(plan, step).bytes()) +
                              Buffer::cost(footprint.all_tables(plan.workers)) +
                              Buffer::cost(footprint.scratch(plan.workers)));
  }
  return most + (set.user >= swept.end ? Buffer::cost(reference_bytes(plan, set, 0)) : 0);
}

}  // namespace

std::vector<ReferenceSet> plan_references(const Plan& plan) {
  std::vector<ReferenceSet> sets;
  for (std::size_t section = 0; section < plan.sections.size(); ++section) {
    const Range steps = plan.sections[section].steps;
    for (std::size_t index = steps.begin; index < steps.end; ++index) {
      const TracedStep& step = plan.trace[index];
      if (!step.needs.uses_references) continue;
      on_behalf_of(*step.step, [&] { check_user(plan, index); });
      const auto known = std::ranges::find_if(
          sets, [&](const ReferenceSet& set) { return step.sees_same_references(plan.trace[set.user]); });
      if (known != sets.end()) {
        known->last_use = section;
        continue;
      }
      const std::size_t flats = step.needs.averaging.by_run ? plan.scan.volume.flat_runs : 1;
      sets.push_back({.user = index, .last_use = section, .images = 1 + std::max<std::size_t>(flats, 1)});
    }
  }
  return sets;
}

Volume reference_image(const Plan& plan, std::size_t step) {
  const Shape& shape = plan.scan.volume.shape;
  const Range swept = swept_steps(plan.trace);
  // `axis: auto` means for the image what it means for the data.
  return {.shape = {1, step >= swept.end ? swept.size() : shape.rows, shape.columns},
          .angles = std::vector{0.0},
          .auto_axis = plan.trace[step].input.auto_axis};
}

Footprint reference_filter_footprint(const Plan& plan, std::size_t step) {
  const Step& filter = *plan.trace[step].step;
  const std::unique_ptr<Method> method = instantiate(filter);
  on_behalf_of(filter, [&] { method->plan(reference_image(plan, step)); });
  return method->footprint(1);
}

Leases reference_leases(const Plan& plan) {
  Leases leases;
  Bytes working = 0;
  for (const ReferenceSet& set : plan.references) {
    leases.add(owners::references, Buffer::cost(reference_bytes(plan, set, set.user)));
    working = std::max(working, working_bytes(plan, set));
  }
  leases.add(owners::scratch, working);
  return leases;
}

}  // namespace sinoflow
