// From a method's input to a solver's sinograms, and from the solver's images to the method's output.
#pragma once

#include <cmath>

#include "methods/iterative/backend.hpp"
#include "runtime/core/view.hpp"

namespace sinoflow {

/// Reads a line between its samples: column x is the sum of `weights[k]` times column `x + first + k`.
struct RowShift {
  static constexpr int taps = 6;

  /// Lanczos's kernel. It reads column `x + distance` at x.
  static RowShift by(double distance);

  int first = 0;
  float weights[taps] = {};
};

/// A problem's tables for both ways, where the back end can read them.
struct Framing {
  static Bytes bytes(const IterativeProblem& problem);

  /// `keep` copies a vector to the back end's memory, and returns its address there.
  template <class Keep>
  static Framing of(const IterativeProblem& problem, const Keep& keep) {
    std::vector<std::size_t> order(problem.all_lines().size());
    for (std::size_t line = 0; line < order.size(); ++line) order[line] = problem.projection_in(line);
    std::vector<Range> mask(problem.result.rows);
    for (std::size_t row = 0; row < mask.size(); ++row) mask[row] = problem.result.kept_columns(row);
    std::vector<RowShift> shifts;
    shifts.reserve(problem.row_centres.size());
    for (const double centre : problem.row_centres) shifts.push_back(RowShift::by(centre - problem.centre));
    return {keep(order), keep(mask), shifts.empty() ? nullptr : keep(shifts)};
  }

  const std::size_t* order = nullptr;
  const Range* mask = nullptr;
  const RowShift* shifts = nullptr;
};

/// The planes of a view of sinograms or slices.
template <class T>
BasicPlanes<T> planes_of(const View<T>& view) {
  return {view.data, view.rows.size(), view.angles.size(), view.columns, view.row_stride};
}

template <class T>
View<T> view_of(const BasicPlanes<T>& planes) {
  return {planes.data,    {0, planes.lines}, {0, planes.slices},
          planes.columns, planes.columns,    planes.slice_stride};
}

struct PaddedSinograms {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const float* const values = &input(slice, framing.order[line], 0);
    const int place = static_cast<int>(column) - static_cast<int>(padding.before);
    if (framing.shifts == nullptr) return sample(values, place);
    const RowShift& shift = framing.shifts[first_row + slice];
    float sum = 0;
    for (int k = 0; k < RowShift::taps; ++k)
      sum += shift.weights[k] * sample(values, place + shift.first + k);
    return sum;
  }

  SINOFLOW_HOST_AND_DEVICE float sample(const float* values, int place) const {
    const int last = static_cast<int>(input.columns) - 1;
    const int nearest = place < 0 ? 0 : (place > last ? last : place);
    if (nearest != place && !padding.repeats_edges) return 0;
    return padding.minus_log ? -logf(values[nearest]) : values[nearest];
  }

  ConstPlanes input;
  std::size_t first_row;
  LinePadding padding;
  Framing framing;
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

/// Orders, pads and centres the rows of `input`. `sinograms` has as many slices.
template <class Backend>
void load_sinograms(Backend& backend, const View<const float>& input, const Planes& sinograms) {
  backend.generate(sinograms, PaddedSinograms{planes_of(input), input.rows.begin, backend.problem().padding,
                                              backend.framing()});
}

/// Crops, masks and scales. `images` has as many slices as `output`.
template <class Backend>
void store_images(Backend& backend, const ConstPlanes& images, const View<float>& output) {
  const IterativeProblem& problem = backend.problem();
  backend.generate(planes_of(output), CroppedImages{images, (problem.grid.rows - problem.result.rows) / 2,
                                                    (problem.grid.columns - problem.result.columns) / 2,
                                                    backend.framing().mask, problem.gain});
}

}  // namespace sinoflow
