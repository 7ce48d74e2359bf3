#include "kernels/projectors/crossings.hpp"

#include <cmath>

namespace sinoflow {

std::vector<Crossings> crossings_table(const IterativeProblem& problem) {
  const SliceGeometry& grid = problem.grid;
  std::vector<Crossings> table;
  table.reserve(problem.all_lines().size());
  for (const double angle : problem.angles_of_lines()) {
    const double per_column = std::cos(angle);
    const double per_row = -std::sin(angle);
    const double corner = problem.padded_centre() - grid.axis_column * per_column - grid.axis_row * per_row;
    const bool through_columns = std::abs(per_row) > std::abs(per_column);
    const double within = through_columns ? per_row : per_column;
    const double between = through_columns ? per_column : per_row;
    table.push_back({-corner / within, 1 / within, -between / within, through_columns});
  }
  return table;
}

}  // namespace sinoflow
