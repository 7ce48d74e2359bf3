#include "kernels/projectors/slice_geometry.hpp"

#include <algorithm>
#include <cmath>

namespace sinoflow::inline kernels {

Range SliceGeometry::kept_columns(std::size_t row) const {
  const std::size_t middle_row = rows / 2 - mask_rise;
  const double height = std::abs(static_cast<double>(row) - static_cast<double>(middle_row));
  if (row >= rows || height > mask_radius) return {};
  const double reach = std::sqrt(mask_radius * mask_radius - height * height);
  const Range middle{columns / 2, columns / 2 + 1};
  return middle.widened(static_cast<std::size_t>(std::min(reach, static_cast<double>(columns))), columns);
}

}  // namespace sinoflow::inline kernels
