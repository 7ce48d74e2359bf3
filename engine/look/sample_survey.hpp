#pragma once

#include "engine/look/sampler.hpp"

namespace sinoflow::engine {

/// Finds the rows that hold a sample, from a few corrected projections: a sample is what moves between them.
/// Rings, a beam that fades and noise do not count, and nor does a perfect cylinder on the axis.
class SampleSurvey {
 public:
  explicit SampleSurvey(const Shape& scan);

  Bytes bytes() const { return projections_.size() * rows_ * bins_ * sizeof(float); }
  /// It fills `binned`, of `bytes()`, from float32.
  Watch watch(std::span<float> binned) const;
  /// Ascending. None for an empty scan.
  std::vector<std::size_t> rows_of_sample(std::span<float> binned) const;

 private:
  std::vector<std::size_t> projections_;
  std::size_t rows_;
  std::size_t bin_;
  std::size_t bins_;
};

/// Up to `count` runs of a few of these rows, spread from near the first to near the last.
std::vector<Range> spread_runs(std::span<const std::size_t> rows, std::size_t count);

}  // namespace sinoflow::engine
