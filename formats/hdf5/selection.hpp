#pragma once

// Which values of a dataset are wanted, and where each goes. A selection of a virtual dataset turns into
// selections of its sources, through any depth.

#include <limits>
#include <vector>

#include "formats/arrays/box.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::inline formats::hdf5 {

/// `length` indices from `start`, which stand for as many from `target`.
struct Run {
  std::size_t start = 0;
  std::size_t length = 0;
  std::size_t target = 0;

  std::size_t end() const { return start + length; }
  std::size_t target_end() const { return target + length; }
};

/// Both their starts and their targets ascend.
using Runs = std::vector<Run>;

/// Adds a run, as part of the last where it continues that.
void append(Runs& runs, Run run);

/// From the indices of `first` to the targets that `second` has for their targets.
Runs compose(const Runs& first, const Runs& second);

/// The number of indices.
std::size_t count_of(const Runs& runs);

/// The parts that lie in `range`, with their starts counted from its beginning.
Runs within(const Runs& runs, Range range);

struct Selection {
  static constexpr std::size_t no_axis = std::numeric_limits<std::size_t>::max();

  struct Axis {
    Runs runs;
    /// The axis of the target that it runs along. Without one it has one index, whose target is 0.
    std::size_t target_axis = no_axis;
  };

  /// One for each axis of the dataset. Every combination of their indices is wanted.
  std::vector<Axis> axes;
  /// Is added to the targets.
  Extent corner;

  /// Into a target of the box's size.
  static Selection of(const Box& box);

  /// The axis that runs along an axis of the target, or null.
  const Axis* along(std::size_t target_axis) const;

  /// The indices along an axis of the target that it fills.
  std::vector<Range> targets_along(std::size_t target_axis) const;
};

/// Visits the index of each chunk of an array that holds any wanted value, with the last axis fastest.
void for_each_chunk(const Selection& selection, const Extent& extent, const Extent& chunk,
                    FunctionRef<void(const Extent&)> visit);

/// Calls `action(index in the source, index in the target, count)` for each run of values that is dense in
/// both. These are arrays of the two extents, with the last axis fastest.
void for_each_run(const Selection& selection, const Extent& source, const Extent& target,
                  FunctionRef<void(std::size_t, std::size_t, std::size_t)> action);

}  // namespace sinoflow::inline formats::hdf5
