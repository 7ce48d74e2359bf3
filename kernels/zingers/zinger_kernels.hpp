#pragma once

#include "kernels/zingers/zinger.hpp"

namespace sinoflow::inline kernels {

struct ZingerKernels {
  /// Copies a line, and lists the columns that pass `may_be_zinger` against the four `others`. Returns their
  /// number.
  std::size_t (*copy_and_screen)(ZingerRule rule, const float* line, const float* const* others,
                                 std::size_t columns, float* copy, int* suspects);
};

}  // namespace sinoflow::inline kernels
