#include "engine/job/rows_to_load.hpp"

#include <algorithm>

namespace sinoflow::engine {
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

Range rows_to_load(const Trace& trace, const Volume& scan, Range wanted) {
  Range rows = wanted;
  std::size_t slab = 1;
  for (std::size_t index = branches_of(trace).end; index-- > 0;) {
    const TracedStep& step = trace[index];
    if (step.output().shape.rows != scan.shape.rows) return {0, scan.shape.rows};
    rows = rows.hull(rows_before(step, step.kept_row ? wanted : rows));
    slab = std::max(slab, slab_of_rows(step.needs));
  }
  // So that slabs lie where they do in the whole preview.
  return {round_down(rows.begin, slab), rows.end};
}

}  // namespace sinoflow::engine
