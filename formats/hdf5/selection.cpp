#include "formats/hdf5/selection.hpp"

#include <algorithm>

namespace sinoflow::inline formats::hdf5 {
namespace {

Extent strides_of(const Extent& extent) {
  Extent strides(extent.size(), 1);
  for (std::size_t axis = extent.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * extent[axis];
  return strides;
}

}  // namespace

void append(Runs& runs, Run run) {
  if (!runs.empty() && runs.back().end() == run.start && runs.back().target_end() == run.target) {
    runs.back().length += run.length;
  } else if (run.length > 0) {
    runs.push_back(run);
  }
}

Runs compose(const Runs& first, const Runs& second) {
  Runs composed;
  if (first.empty() || second.empty()) return composed;
  auto one = std::ranges::upper_bound(first, second.front().start, {}, &Run::target_end);
  auto other = std::ranges::upper_bound(second, first.front().target, {}, &Run::end);
  while (one != first.end() && other != second.end()) {
    const std::size_t begin = std::max(one->target, other->start);
    const std::size_t end = std::min(one->target_end(), other->end());
    if (begin < end)
      append(composed, {one->start + begin - one->target, end - begin, other->target + begin - other->start});
    if (one->target_end() < other->end()) {
      ++one;
    } else {
      ++other;
    }
  }
  return composed;
}

std::size_t count_of(const Runs& runs) {
  std::size_t count = 0;
  for (const Run& run : runs) count += run.length;
  return count;
}

Runs within(const Runs& runs, Range range) { return compose({{0, range.size(), range.begin}}, runs); }

Selection Selection::of(const Box& box) {
  Selection selection{std::vector<Axis>(box.size.size()), Extent(box.size.size())};
  for (std::size_t axis = 0; axis < box.size.size(); ++axis) {
    selection.axes[axis].target_axis = axis;
    append(selection.axes[axis].runs, {box.corner[axis], box.size[axis], 0});
  }
  return selection;
}

const Selection::Axis* Selection::along(std::size_t target_axis) const {
  const auto axis = std::ranges::find(axes, target_axis, &Axis::target_axis);
  return axis == axes.end() ? nullptr : &*axis;
}

std::vector<Range> Selection::targets_along(std::size_t target_axis) const {
  const std::size_t first = corner[target_axis];
  const Axis* const axis = along(target_axis);
  if (axis == nullptr) return {{first, first + 1}};
  std::vector<Range> targets;
  targets.reserve(axis->runs.size());
  for (const Run& run : axis->runs) targets.push_back({first + run.target, first + run.target_end()});
  return targets;
}

void for_each_chunk(const Selection& selection, const Extent& extent, const Extent& chunk,
                    FunctionRef<void(const Extent&)> visit) {
  Extent index(extent.size());
  const auto walk = [&](const auto& deeper, std::size_t axis) -> void {
    if (axis == index.size()) return visit(index);
    std::size_t next = 0;
    for (const Run& run : selection.axes[axis].runs) {
      if (run.start >= extent[axis]) return;
      for (next = std::max(next, run.start / chunk[axis]);
           next * chunk[axis] < std::min(run.end(), extent[axis]); ++next) {
        index[axis] = next;
        deeper(deeper, axis + 1);
      }
    }
  };
  walk(walk, 0);
}

void for_each_run(const Selection& selection, const Extent& source, const Extent& target,
                  FunctionRef<void(std::size_t, std::size_t, std::size_t)> action) {
  const Extent source_strides = strides_of(source);
  const Extent target_strides = strides_of(target);
  const auto visit = [&](const auto& deeper, std::size_t axis, std::size_t from, std::size_t to) -> void {
    if (axis == source.size()) return action(from, to, 1);
    const auto& [runs, target_axis] = selection.axes[axis];
    const std::size_t stride = target_axis == Selection::no_axis ? 0 : target_strides[target_axis];
    for (const Run& run : runs) {
      if (axis + 1 == source.size() && stride == 1) {
        action(from + run.start, to + run.target, run.length);
        continue;
      }
      for (std::size_t index = 0; index < run.length; ++index) {
        deeper(deeper, axis + 1, from + (run.start + index) * source_strides[axis],
               to + (run.target + index) * stride);
      }
    }
  };
  visit(visit, 0, 0, Box::whole(target).ordinal(selection.corner));
}

}  // namespace sinoflow::inline formats::hdf5
