#include "methods/reconstruct/tomobar_problem.hpp"

#include <fmt/format.h>

#include "methods/reconstruct/host_backend.hpp"

namespace sinoflow {

PlannedProblem plan_tomobar_problem(const TomobarParameters& parameters, const Volume& input) {
  const std::size_t columns = input.shape.columns;
  const LinePadding padding = parameters.padded_line(columns);
  SliceGeometry result = parameters.slice(columns);
  if (padding.before > 0) result = {.rows = result.rows, .columns = result.columns};
  const std::size_t side = padding.before > 0 ? padding.length : result.rows;
  if (result.rows > side) {
    throw ParameterError(
        "recon_size",
        fmt::format("is {}, but with padding the slice is cut from a grid of {}", result.rows, side),
        fmt::format("Use at most {}, or a 'detector_pad' of at least {}.", side,
                    divide_up(result.rows - columns, 2)));
  }

  Needs needs = reconstruction_needs(input, padding, result, HostProblem::lanes());
  const double axis = static_cast<double>(side - 1) / 2;
  const IterativeProblem problem{.angles = input.angles,
                                 .padding = padding,
                                 .centre = parameters.axis_column(input, needs),
                                 .grid = {side, side, axis, axis},
                                 .result = result};
  return {problem, needs};
}

}  // namespace sinoflow
