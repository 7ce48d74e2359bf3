#pragma once

#include "kernels/projectors/direct_kernels.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

template <class T>
View<T> just_rows(View<T> view, Range rows) {
  view.data = view.line(0, rows.begin);
  view.rows = rows;
  return view;
}

std::vector<Direction> direction_table(const std::vector<double>& angles);

/// What `backproject_lines` takes from each worker.
Bytes backprojection_scratch(std::size_t slices);

/// The backprojection alone, of any number of slices.
void backproject_lines(const DirectPlan& plan, const View<const float>& lines, const View<float>& slices,
                       const Context& context);

}  // namespace sinoflow::methods
