// From a method's input to a solver's sinograms, and from the solver's images to the method's output.
#pragma once

#include "kernels/projectors/projection_kernels.hpp"
#include "kernels/solvers/backend.hpp"

namespace sinoflow::inline kernels {

/// The direction in the slice in which a line's columns grow.
struct LineNormal {
  float x;
  float y;
};

/// A problem's tables, where the back end can read them.
struct SolverTables {
  static Bytes bytes(const IterativeProblem& problem) {
    const std::size_t lines = problem.all_lines().size();
    const Bytes for_view = bytes_for<LineNormal>(lines) + bytes_for<float>(problem.padding.length);
    return bytes_for<std::size_t>(lines) + bytes_for<Crossings>(lines) +
           bytes_for<Range>(problem.result.rows) + (problem.view ? for_view : 0);
  }

  /// `keep` copies a vector to the back end's memory, and returns its address there.
  template <class Keep>
  static SolverTables of(const IterativeProblem& problem, const Keep& keep) {
    std::vector<std::size_t> order(problem.all_lines().size());
    for (std::size_t line = 0; line < order.size(); ++line) order[line] = problem.projection_in(line);
    std::vector<Range> mask(problem.result.rows);
    for (std::size_t row = 0; row < mask.size(); ++row) mask[row] = problem.result.kept_columns(row);
    SolverTables tables{keep(order), keep(mask), keep(crossings_table(problem))};
    if (problem.view) {
      std::vector<LineNormal> normals;
      for (const double angle : problem.angles_of_lines())
        normals.push_back({static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
      tables.normals = keep(normals);
    }
    if (!problem.ray_weights.empty()) tables.ray_weights = keep(problem.ray_weights);
    return tables;
  }

  const std::size_t* order = nullptr;
  const Range* mask = nullptr;
  const Crossings* crossings = nullptr;
  const LineNormal* normals = nullptr;
  const float* ray_weights = nullptr;
};

struct PaddedSinograms {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const float* const values = input.line(slice, tables.order[line]);
    const int place = static_cast<int>(column) - static_cast<int>(padding.before);
    const int last = static_cast<int>(input.columns) - 1;
    const int nearest = place < 0 ? 0 : (place > last ? last : place);
    if (nearest != place && !padding.repeats_edges) return 0;
    return padding.line_integral(values[nearest]);
  }

  ConstPlanes input;
  LinePadding padding;
  SolverTables tables;
};

struct CroppedImages {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t row, std::size_t column) const {
    const bool is_kept = mask[row].begin <= column && column < mask[row].end;
    return is_kept ? gain * images(slice, top + row, left + column) : 0;
  }

  ConstPlanes images;
  std::size_t top;
  std::size_t left;
  const Range* mask;
  float gain;
};

/// The rows of `input`, ordered and padded.
template <class Backend>
PaddedSinograms padded_sinograms(Backend& backend, const View<const float>& input) {
  return {planes_of(input), backend.problem().padding, backend.tables()};
}

/// Crops, masks and scales. `images` has as many slices as `output`.
template <class Backend>
void store_images(Backend& backend, const ConstPlanes& images, const View<float>& output) {
  const IterativeProblem& problem = backend.problem();
  const SliceGeometry& result = problem.result;
  backend.generate(planes_of(output),
                   CroppedImages{images, (problem.grid.rows - result.whole_rows) / 2 + result.top,
                                 (problem.grid.columns - result.whole_columns) / 2 + result.left,
                                 backend.tables().mask, problem.gain});
}

}  // namespace sinoflow::inline kernels
