// What the reconstruction methods have in common towards the pipeline.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/projectors/problem.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {

/// The parameter `center`. It may come from a centre finder, so the first plan may not know it.
class RotationCentre {
 public:
  void declare(Parameters& parameters);

  /// The column of the axis, or `middle` if none is given. Objects to one outside the detector.
  double resolve(double middle, const Volume& input, Needs& needs) const;

 private:
  std::optional<double> column_;
};

/// Objects to an axis, in the detector's own pixels, outside the columns of `input`. `subject` starts the
/// sentence, as in "'center' is".
void expect_on_detector(double axis, std::string_view subject, const Volume& input, Needs& needs);

/// For one of httomolibgpu's reconstructions.
About about_tomobar(const char* name, const char* summary);

/// The names of releases 2.0 to 2.4 have no padding, and by default no mask.
enum class TomobarRelease : std::uint8_t { current, old };

/// The parameters that all of httomolibgpu's reconstructions take.
struct TomobarParameters {
  void declare(Parameters& parameters);

  /// The columns added at either end of a line.
  std::size_t padding(std::size_t columns) const;

  /// A line with those columns, which repeat its edges.
  LinePadding padded_line(std::size_t columns) const;
  /// The column of the axis. Without `center` it is half of the columns, rounded down.
  double axis_column(const Volume& input, Needs& needs) const;
  /// The slice, with the axis in its middle.
  SliceGeometry slice(std::size_t columns) const;
  /// For the iterative methods. Without padding their grid is the slice, which is masked at the end. With
  /// padding it is as wide as the padded lines, and the slice is cut out of it unmasked.
  std::pair<IterativeProblem, Needs> plan_problem(const Volume& input) const;

  TomobarRelease release = TomobarRelease::current;
  RotationCentre centre;
  bool pads_automatically = false;
  std::size_t pad = 0;
  std::optional<std::size_t> size;
  std::optional<double> mask_radius;
  bool minus_log = false;
};

void expect_finite_angles(const Volume& input);
void check_padded_length(const Volume& input, const LinePadding& padding);

/// Refuses an input that is no stack of sinograms, or whose padded lines are too long.
Needs reconstruction_needs(const Volume& input, const LinePadding& padding, const SliceGeometry& geometry);

}  // namespace sinoflow::methods
