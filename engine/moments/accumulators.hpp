#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/moments/moment_kernels.hpp"
#include "runtime/core/buffer.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::engine {

/// One result of a reduction.
struct Moment {
  enum class Kind : std::uint8_t { mean, variance, minimum, maximum, product };

  Kind kind = Kind::mean;
  std::size_t array = 0;
  /// The other factor of a product, which is not before `array`.
  std::size_t partner = 0;

  auto operator<=>(const Moment&) const = default;
};

/// All results for so many arrays: those of each by itself, and then the products.
std::vector<Moment> moments_of(std::size_t arrays);

/// The one set of running moments of several arrays. Threads share it out by position, in strips that start
/// at multiples of `SampleRows::group`.
///
/// A NaN makes all results NaN that it has a part in. Infinity counts as IEEE 754 has it: the variance is
/// NaN.
class Accumulators {
 public:
  Accumulators(MemoryBudget& budget, std::size_t arrays, std::size_t positions);
  static Bytes cost(std::size_t arrays, std::size_t positions);

  /// `samples` has the rows of each array. A `seen` of 0 starts the strip anew.
  void add(std::size_t first_position, const SampleRows& shape, std::span<const Samples> samples);

  /// After `count` samples of each position in the strip.
  void finish(Range strip, std::size_t count);
  /// Hands over each result of the first `positions`, once all their strips are finished. That uses them up.
  void deliver(std::size_t positions, FunctionRef<void(const Moment&, std::span<const double>)> take);

 private:
  double* plane(std::size_t index) const;
  Tallies tallies(std::size_t array, std::size_t position) const;
  /// Visits the pairs of different arrays, each with the plane of its products.
  void for_each_pair(FunctionRef<void(std::size_t, std::size_t, double*)> visit) const;
  void clear(std::size_t first_position, std::size_t width);

  const MomentKernels& kernels_;
  std::size_t arrays_;
  Bytes plane_bytes_;
  Buffer planes_;
};

}  // namespace sinoflow::engine
