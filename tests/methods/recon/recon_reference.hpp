// Reconstruction as its formulas say, in plain double-precision loops.
#pragma once

#include <functional>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {

inline const MethodName reconstruct{"sinoflow.methods", "reconstruct"};
inline const MethodName fbp2d{"httomolibgpu.recon.algorithm", "FBP2d_astra"};
inline const MethodName fbp3d{"httomolibgpu.recon.algorithm", "FBP3d_tomobar"};
inline const MethodName old_fbp{"httomolibgpu.recon.algorithm", "FBP"};
inline const MethodName lprec3d{"httomolibgpu.recon.algorithm", "LPRec3d_tomobar"};
inline const MethodName old_lprec{"httomolibgpu.recon.algorithm", "LPRec"};
inline const MethodName tomopy_recon{"tomopy.recon.algorithm", "recon"};

struct PlainRecon {
  enum class Interpolation { linear, band_limited };

  /// Of a padded line.
  int length = 0;
  int before = 0;
  bool repeats_edges = true;
  /// Zeros follow the padded line up to this length while it is filtered.
  int zeros_until = 0;
  std::function<double(int bin)> response;
  Interpolation interpolation = Interpolation::band_limited;
  double centre = 0;
  int rows = 0;
  int columns = 0;
  double axis_row = 0;
  double axis_column = 0;
  std::function<double(int row, int column)> factor = [](int, int) { return 1.0; };

  Array operator()(const Array& sinograms) const;
};

/// 1 inside httomolibgpu's mask, and 0 outside.
std::function<double(int row, int column)> plain_mask(int side, double radius);

/// Noise, which has all frequencies, at angles that are neither ordered nor even. Some lie on the grid's
/// axes.
Array noise_at_awkward_angles(Shape shape, unsigned seed);

}  // namespace sinoflow::testing
