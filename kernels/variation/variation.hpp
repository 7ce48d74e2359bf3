// Smoothing a box of voxels by total variation, on the host or on the device.
#pragma once

#include <cstdint>

#include "kernels/simd/planes.hpp"

namespace sinoflow::inline kernels {

/// How the variation is minimised, and for how long.
struct Variation {
  /// `planar` smooths each slice by itself.
  enum class Scheme : std::uint8_t { rof, primal_dual, planar };

  Scheme scheme = Scheme::primal_dual;
  /// Of the variation, against the distance from the data.
  double weight = 0;
  std::size_t iterations = 0;
  /// For `rof`.
  double time_step = 0;
  // For `primal_dual`.
  double lipschitz = 0;
  bool is_isotropic = true;
  /// Not for `rof`.
  bool is_nonnegative = false;
};

struct VoxelExtent {
  std::size_t slices = 0;
  std::size_t lines = 0;
  std::size_t columns = 0;
};

/// One thing for each axis of a box.
template <class T>
struct Axes {
  T slices;
  T lines;
  T columns;
};

/// What an iteration changes.
struct VariationState {
  Planes estimate;
  /// The vector field along which it moves grey values. The planar scheme has none along the slices.
  Axes<Planes> flux;
};

/// The fields of a box, whose faces count as the ends of the volume. All have the same strides, and finite
/// data.
struct VariationBox : VariationState {
  ConstPlanes data;
};

/// Some lines of all slices, taken through several iterations at once. Each half of an iteration needs its
/// neighbours from the half before, so the strip's borders move by one line for each.
struct VariationStrip {
  enum class Kind : std::uint8_t {
    /// It loses lines at both borders, but not at the box's faces. It needs no other strip.
    narrowing,
    /// It starts empty between two narrowing strips, and then makes up for what they have lost.
    widening,
  };

  static constexpr std::size_t most_iterations = 8;

  Kind kind;
  Range lines;
  std::size_t iterations;
};

struct VariationKernels {
  /// With 0 for NaN and infinity.
  void (*copy_finite)(const ConstPlanes& from, const Planes& to);
  void (*start)(const VariationBox& box, Range lines);
  void (*advance)(const Variation& variation, const VariationBox& box, const VariationStrip& strip);
};

}  // namespace sinoflow::inline kernels
