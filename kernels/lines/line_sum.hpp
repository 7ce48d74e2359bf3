#pragma once

#include <cassert>

#include "kernels/lines/linear_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/arena.hpp"

namespace sinoflow::inline kernels {

/// Collects the terms of a weighted sum of lines, to add them up in one pass. It borrows its memory.
class LineSum {
 public:
  static Bytes bytes(std::size_t most_terms) {
    return bytes_for<const float*>(most_terms) + bytes_for<float>(most_terms);
  }

  LineSum(std::size_t most_terms, Arena& memory)
      : lines_(memory.take<const float*>(most_terms)), weights_(memory.take<float>(most_terms)) {}

  LineSum& add(const float* line, float weight = 1) {
    assert(count_ < lines_.size());
    lines_[count_] = line;
    weights_[count_++] = weight;
    return *this;
  }

  /// Writes the sum, which may replace one of its terms, and starts the next.
  void write(float* sums, std::size_t columns) {
    weighted_sum_(lines_.data(), weights_.data(), count_, sums, columns);
    count_ = 0;
  }

 private:
  decltype(LinearKernels::weighted_sum) weighted_sum_ = active_kernels<LinearKernels>().weighted_sum;
  std::span<const float*> lines_;
  std::span<float> weights_;
  std::size_t count_ = 0;
};

}  // namespace sinoflow::inline kernels
