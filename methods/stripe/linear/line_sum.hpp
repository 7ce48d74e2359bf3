#pragma once

#include <cassert>

#include "methods/simd/dispatch.hpp"
#include "methods/stripe/linear/linear_kernels.hpp"
#include "runtime/core/arena.hpp"

namespace sinoflow {

/// Collects the terms of a weighted sum of lines, to add them up in one pass. It borrows its memory.
class LineSum {
 public:
  static Bytes bytes(std::size_t most_terms) { return bytes_for<WeightedLine>(most_terms); }

  LineSum(std::size_t most_terms, Arena& memory) : terms_(memory.take<WeightedLine>(most_terms)) {}

  LineSum& add(const float* line, float weight = 1) {
    assert(count_ < terms_.size());
    terms_[count_++] = {line, weight};
    return *this;
  }

  /// Writes the sum, which may replace one of its terms, and starts the next.
  void write(float* sums, std::size_t columns) {
    combine_(terms_.data(), count_, sums, columns);
    count_ = 0;
  }

 private:
  decltype(LinearKernels::combine) combine_ = kernels<LinearKernels>().combine;
  std::span<WeightedLine> terms_;
  std::size_t count_ = 0;
};

}  // namespace sinoflow
