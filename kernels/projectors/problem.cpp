#include "kernels/projectors/problem.hpp"

#include <algorithm>

namespace sinoflow::inline kernels {

FourierSpec fourier_projectors(const IterativeProblem& problem, const std::function<double(double)>& filter) {
  // A line repeats. Its length may not depend on the centre, and keeps the shadow of the grid's inner circle
  // from wrapping round onto the detector; or that of the whole grid, if the axis is in the middle.
  const std::size_t side = std::max(problem.grid.rows, problem.grid.columns);
  const std::size_t columns = problem.padding.length;
  const std::size_t least = 8 + std::max({columns + side / 2, columns / 2 + 3 * side / 4, side});
  const std::size_t length = 4 * fast_fft_length(divide_up(least, 4));
  const auto of_bin = [=](std::size_t bin) {
    return filter(static_cast<double>(bin) / static_cast<double>(length));
  };
  return {{problem.angles_of_lines(), {.length = length}, problem.grid, of_bin, problem.padded_centre()},
          GriddingWindow::narrow};
}

}  // namespace sinoflow::inline kernels
