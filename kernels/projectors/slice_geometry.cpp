#include "kernels/projectors/slice_geometry.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::inline kernels {

SliceGeometry SliceGeometry::region(Range of_rows, Range of_columns) const {
  SliceGeometry part = *this;
  part.rows = of_rows.size();
  part.columns = of_columns.size();
  part.top = of_rows.begin;
  part.left = of_columns.begin;
  part.axis_row -= static_cast<double>(part.top);
  part.axis_column -= static_cast<double>(part.left);
  return part;
}

Range SliceGeometry::kept_columns(std::size_t row) const {
  const std::size_t middle_row = whole_rows / 2 - mask_rise;
  const double height = std::abs(static_cast<double>(top + row) - static_cast<double>(middle_row));
  if (row >= rows || height > mask_radius) return {};
  const double reach =
      std::min(std::sqrt(mask_radius * mask_radius - height * height), static_cast<double>(whole_columns));
  const Range middle{whole_columns / 2, whole_columns / 2 + 1};
  const Range kept =
      middle.widened(static_cast<std::size_t>(reach), whole_columns).overlap({left, left + columns});
  return kept.empty() ? Range{} : Range{kept.begin - left, kept.end - left};
}

}  // namespace sinoflow::inline kernels
