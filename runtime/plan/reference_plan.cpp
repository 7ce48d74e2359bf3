#include "runtime/plan/reference_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/core/buffer.hpp"

namespace sinoflow::inline runtime {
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
  const Range branches = branches_of(plan.trace);
  if (user >= branches.end) check_same_pixels(plan.trace[branches.begin].output().shape, scan.shape);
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
  const std::size_t user = set.users.front();
  const bool by_median = plan.trace[user].needs.averaging.by_median;
  Bytes most = (by_median ? plan.scan.taking_medians : plan.scan.averaging).total(plan.io_limits());
  const Range branches = branches_of(plan.trace);
  for (std::size_t step = 0; step < (branches.contains(user) ? branches.begin : user); ++step) {
    if (!plan.trace[step].needs.filters_references) continue;
    const Footprint footprint = reference_filter_footprint(plan, step);
    most = std::max(most, Buffer::cost(reference_image(plan, step).bytes()) +
                              Buffer::cost(footprint.all_tables(plan.workers)) +
                              Buffer::cost(footprint.scratch(plan.workers)));
  }
  return most + (user >= branches.end ? Buffer::cost(reference_bytes(plan, set, 0)) : 0);
}

}  // namespace

std::vector<ReferenceSet> plan_references(const Plan& plan) {
  std::vector<ReferenceSet> sets;
  const Range branches = branches_of(plan.trace);
  // The sets before this one lack a filter that has come since.
  std::ptrdiff_t first_current = 0;
  for (std::size_t index = 0, section = 0; index < plan.trace.size(); ++index) {
    while (!plan.sections[section].steps.contains(index)) ++section;
    const Needs& needs = plan.trace[index].needs;
    if (needs.uses_references) {
      on_behalf_of(*plan.trace[index].step, [&] { check_user(plan, index); });
      auto set = std::find_if(sets.begin() + first_current, sets.end(), [&](const ReferenceSet& known) {
        return plan.trace[known.users.front()].needs.averaging == needs.averaging;
      });
      const std::size_t flats = needs.averaging.by_run ? plan.scan.volume.flat_runs : 1;
      if (set == sets.end())
        set = sets.insert(set, ReferenceSet{.images = 1 + std::max<std::size_t>(flats, 1)});
      set->users.push_back(index);
      set->last_use = section;
    }
    if (branches.contains(index) ? index + 1 == branches.end : needs.filters_references)
      first_current = std::ssize(sets);
  }
  return sets;
}

Volume reference_image(const Plan& plan, std::size_t step) {
  const Shape& shape = plan.scan.volume.shape;
  const Range branches = branches_of(plan.trace);
  // `axis: auto` means for the image what it means for the data.
  return {.shape = {1, step >= branches.end ? branches.size() : shape.rows, shape.columns},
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
    leases.add(owners::references, Buffer::cost(reference_bytes(plan, set, set.users.front())));
    working = std::max(working, working_bytes(plan, set));
  }
  leases.add(owners::scratch, working);
  return leases;
}

}  // namespace sinoflow::inline runtime
