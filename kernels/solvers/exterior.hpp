// A sample that is wider than the solver's grid has mass that the grid cannot hold, and which would pile up
// as a bright rim. So that mass is estimated, and taken out of the sinograms first:
//
//  1. The sample is taken for a uniform disc that has the mean height and slope of the lines at their ends,
//     after Hsieh et al., Med. Phys. 31, 2385 (2004). What lies of it outside a circle is subtracted.
//  2. What lies within that circle has one mass in all views, so the lines are brought to one mean. This
//     serves a sample that is not round.
//
// Neither changes the lines of a sample that fits the view. Such a one is solved for only within the view,
// and a round one only a little beyond its disc.
#pragma once

#include "kernels/solvers/solver_io.hpp"
#include "kernels/solvers/support.hpp"

namespace sinoflow::inline kernels {

/// The mean of some columns of a line.
SINOFLOW_HOST_AND_DEVICE double mean_of_columns(const float* line, std::size_t first, std::size_t count) {
  double sum = 0;
  for (std::size_t column = first; column < first + count; ++column) sum += line[column];
  return sum / static_cast<double>(count);
}

/// For each line, the means of its left end, of its right end, of the bands next to them, and of its
/// outermost columns.
struct LineEnds {
  enum Column : std::uint8_t { left, right, bands, outermost, count };

  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const float* const values = sinograms.line(slice, line);
    const std::size_t skipped = column == bands ? view.end_width() : 0;
    const std::size_t width =
        column == bands ? view.band_width() : (column == outermost ? 1 : view.end_width());
    double sum = 0;
    if (view.has_left && column != right) sum += mean_of_columns(values, view.first + skipped, width);
    if (view.has_right && column != left)
      sum += mean_of_columns(values, view.last + 1 - skipped - width, width);
    return static_cast<float>(sum);
  }

  ConstPlanes sinograms;
  FieldOfView view;
};

/// For each slice, the disc. Its attenuation is 0 where the sample ends within the view.
struct FittedDisc {
  enum Column : std::uint8_t { attenuation, radius, x, y, count };
  /// In radii of the view. Lines that are level at their ends would give no limit.
  static constexpr double largest_radius = 5;

  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t /*line*/,
                                            std::size_t column) const {
    const double sides = view.has_left && view.has_right ? 2 : 1;
    const double samples = sides * static_cast<double>(ends.lines);
    double end = 0;
    double band = 0;
    double outermost = 0;
    for (std::size_t line = 0; line < ends.lines; ++line) {
      end += (ends(slice, line, LineEnds::left) + ends(slice, line, LineEnds::right)) / samples;
      band += ends(slice, line, LineEnds::bands) / samples;
      outermost += ends(slice, line, LineEnds::outermost) / samples;
    }
    // The wall of a tube that just fits lies within the ends, but leaves air in the outermost columns.
    if (end <= 0 || 2 * outermost <= end) return 0;

    // The ends rise and fall once in a turn, as the disc's centre comes and goes.
    double swing_x = 0;
    double swing_y = 0;
    for (std::size_t line = 0; line < ends.lines; ++line) {
      const double lean = (view.has_right ? ends(slice, line, LineEnds::right) - end : 0) -
                          (view.has_left ? ends(slice, line, LineEnds::left) - end : 0);
      swing_x += 2 * lean * normals[line].x / samples;
      swing_y += 2 * lean * normals[line].y / samples;
    }

    // At a distance u from the disc's centre, the square of a line is `curvature * (radius^2 - u^2)`.
    // A tube's lines rise as steeply as those of a disc of its size fall.
    const auto band_width = static_cast<double>(view.band_width());
    const double at_end = view.radius - static_cast<double>(view.end_width()) / 2;
    const double at_band = view.radius - static_cast<double>(view.end_width()) - band_width / 2;
    const double curvature = maximum(
        fabs(band * band - end * end) / (at_end * at_end - at_band * at_band - band_width * band_width / 12),
        end * end / ((largest_radius * largest_radius - 1) * at_end * at_end));
    const double per_swing = end / (curvature * at_end);
    const double half_swing_squared = (swing_x * swing_x + swing_y * swing_y) / 2;
    const double disc[count] = {sqrt(curvature) / 2,
                                sqrt(at_end * at_end + (end * end + half_swing_squared) / curvature +
                                     per_swing * per_swing * half_swing_squared),
                                per_swing * swing_x, per_swing * swing_y};
    return static_cast<float>(disc[column]);
  }

  ConstPlanes ends;
  FieldOfView view;
  const LineNormal* normals;
};

struct WithoutOuterDisc {
  SINOFLOW_HOST_AND_DEVICE static float half_chord(float radius, float distance) {
    return sqrtf(maximum((radius - distance) * (radius + distance), 0.0F));
  }

  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const float* const disc = discs.line(slice, 0);
    const LineNormal normal = normals[line];
    const float ray = static_cast<float>(column) - centre;
    const float across = disc[FittedDisc::x] * normal.x + disc[FittedDisc::y] * normal.y;
    const float along = disc[FittedDisc::y] * normal.x - disc[FittedDisc::x] * normal.y;
    const float half = half_chord(disc[FittedDisc::radius], ray - across);
    const float kept = half_chord(kept_radius, ray);
    const float outside =
        minimum(maximum(half + along - kept, 0.0F) + maximum(half - along - kept, 0.0F), 2 * half);
    return sinograms(slice, line, column) - disc[FittedDisc::attenuation] * outside;
  }

  ConstPlanes sinograms;
  ConstPlanes discs;
  const LineNormal* normals;
  float centre;
  float kept_radius;
};

struct MeanOfLine {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line,
                                            std::size_t /*column*/) const {
    return static_cast<float>(mean_of_columns(planes.line(slice, line), 0, planes.columns));
  }

  ConstPlanes planes;
};

struct LevelledLines {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    return sinograms(slice, line, column) + (levels(slice, 0, 0) - means(slice, line, 0));
  }

  ConstPlanes sinograms;
  ConstPlanes means;
  ConstPlanes levels;
};

/// For each slice, `Support::radii`.
struct SupportRadius {
  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t /*line*/,
                                            std::size_t /*column*/) const {
    // Flats that are slightly off leave so much in the air.
    constexpr double share_in_air = 0.04;
    double outermost = 0;
    double level = 0;
    double all_ends = 0;
    double least_ends = float_infinity;
    for (std::size_t line = 0; line < ends.lines; ++line) {
      const double both = ends(slice, line, LineEnds::left) + ends(slice, line, LineEnds::right);
      all_ends += both;
      least_ends = minimum(least_ends, both);
      outermost += ends(slice, line, LineEnds::outermost) / (view.has_left && view.has_right ? 2.0 : 1.0);
      level += means(slice, line, 0);
    }
    constexpr double margin = 1.5;
    if (outermost <= share_in_air * level) return static_cast<float>(view.radius + margin);
    // Only a sample that leaves the view in all directions is much like its disc.
    const float* const disc = discs.line(slice, 0);
    if (disc[FittedDisc::attenuation] == 0 || least_ends * static_cast<double>(ends.lines) < 0.75 * all_ends)
      return 1e18F;
    const double reach = disc[FittedDisc::radius] + sqrtf(disc[FittedDisc::x] * disc[FittedDisc::x] +
                                                          disc[FittedDisc::y] * disc[FittedDisc::y]);
    return static_cast<float>(maximum(2 * reach - view.radius, view.radius) + margin);
  }

  ConstPlanes ends;
  ConstPlanes means;
  ConstPlanes discs;
  FieldOfView view;
};

inline Bytes exterior_scratch(const IterativeProblem& problem, std::size_t slices) {
  if (!problem.view) return 0;
  return PlaneShape{problem.all_lines().size(), LineEnds::count}.bytes(slices) +
         PlaneShape{problem.all_lines().size(), 1}.bytes(slices) +
         PlaneShape{1, FittedDisc::count}.bytes(slices);
}

/// Does nothing for a problem without a field of view, or with too narrow a one. The result's `radii` are
/// those given, of one value for each slice.
template <class Backend>
Support subtract_exterior(Backend& backend, Arena scratch, const Planes& sinograms, const Planes& radii) {
  const IterativeProblem& problem = backend.problem();
  if (!problem.view || problem.view->band_width() == 0) return {};
  const FieldOfView& view = *problem.view;
  const LineNormal* const normals = backend.tables().normals;
  const std::size_t slices = sinograms.slices;

  Arena fitting = scratch;
  const Planes ends = PlaneShape{sinograms.lines, LineEnds::count}.take(fitting, slices);
  const Planes discs = PlaneShape{1, FittedDisc::count}.take(fitting, slices);
  backend.generate(ends, LineEnds{sinograms, view});
  backend.generate(discs, FittedDisc{ends, view, normals});
  Support support;

  // With one end of a half turn unseen, the sample may reach any distance on that side.
  if ((view.has_left && view.has_right) || !problem.ray_weights.empty()) {
    const Planes means = PlaneShape{sinograms.lines, 1}.take(fitting, slices);
    backend.generate(means, MeanOfLine{sinograms});
    backend.generate(radii, SupportRadius{ends, means, discs, view});
    support = {radii, static_cast<float>(problem.grid.axis_row),
               static_cast<float>(problem.grid.axis_column)};
  }
  backend.generate(sinograms,
                   WithoutOuterDisc{sinograms, discs, normals, static_cast<float>(problem.padded_centre()),
                                    static_cast<float>(view.kept_radius)});

  // The lines must hold nearly all of the circle's mass.
  if (!view.has_left || !view.has_right || 3 * view.radius < 2 * view.kept_radius) return support;
  const Planes means = PlaneShape{sinograms.lines, 1}.take(scratch, slices);
  const Planes levels = PlaneShape{1, 1}.take(scratch, slices);
  backend.generate(means, MeanOfLine{sinograms});
  backend.generate(levels, MeanOfLine{{means.data, slices, 1, means.lines, means.slice_stride}});
  backend.generate(sinograms, LevelledLines{sinograms, means, levels});
  return support;
}

}  // namespace sinoflow::inline kernels
