#include "runtime/plan/sweep_rows.hpp"

#include <algorithm>

#include "runtime/plan/trace.hpp"

namespace sinoflow {
namespace {

std::size_t slab_of_rows(const Needs& needs) {
  return needs.pattern == Pattern::sinogram && needs.slab > 0 ? needs.slab : 1;
}

/// What a step has to be given, to make `rows` and its side outputs.
Range rows_before(const TracedStep& step, Range rows) {
  const Needs& needs = step.needs;
  const Range all{0, step.input.shape.rows};
  if (!step.changes_data()) {
    if (step.step->entry->about.side_outputs.empty()) return rows;
    if (!needs.sample || needs.sample->pattern == Pattern::projection) return all;
    return rows.hull({needs.sample->runs.front().begin, needs.sample->runs.back().end});
  }
  if (needs.pattern == Pattern::projection)
    return rows.widened(std::min(needs.row_reach.value_or(all.end), all.end), all.end);
  const std::size_t slab = slab_of_rows(needs);
  return Range{round_down(rows.begin, slab), round_up(rows.end, slab)}.widened(needs.halo.sinogram, all.end);
}

}  // namespace

Range rows_to_load(const Pipeline& pipeline, const Volume& scan, Range wanted) {
  const Trace trace = trace_pipeline(pipeline, scan, false);
  const Range swept = swept_steps(trace);
  Range rows = wanted;
  std::size_t slab = 1;
  for (std::size_t index = swept.end; index-- > 0;) {
    const TracedStep& step = trace[index];
    if (step.output().shape.rows != scan.shape.rows) return {0, scan.shape.rows};
    rows = rows.hull(rows_before(step, swept.contains(index) ? wanted : rows));
    slab = std::max(slab, slab_of_rows(step.needs));
  }
  // So that slabs lie where they do in the whole preview.
  return {round_down(rows.begin, slab), rows.end};
}

Range rows_for_sweep(const Pipeline& pipeline, const Volume& scan) {
  return rows_to_load(pipeline, scan, {scan.shape.rows / 2, scan.shape.rows / 2 + 1});
}

}  // namespace sinoflow
