#pragma once

#include "kernels/variation/variation.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow {

/// Some lines of all slices, taken through several iterations at once. Each half of an iteration needs its
/// neighbours from the half before, so the strip's borders move by one line for each.
struct VariationStrip {
  enum class Kind : std::uint8_t {
    /// It loses lines at both borders, but not at the box's faces. It needs no other strip.
    narrowing,
    /// It starts empty between two narrowing strips, and then makes up for what they have lost.
    widening,
  };

  static constexpr std::size_t most_iterations = 4;

  Kind kind;
  Range lines;
  std::size_t iterations;
};

struct VariationKernels {
  void (*start)(const VariationBox& box, Range lines);
  void (*advance)(const Variation& variation, const VariationBox& box, const VariationStrip& strip);
};

}  // namespace sinoflow
