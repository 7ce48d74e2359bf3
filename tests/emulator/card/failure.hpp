#pragma once

#include <cstddef>
#include <string>

#include "tests/emulator/language/calls.hpp"

namespace sinoflow::emulator {

/// Fills all memory that holds nothing yet. It reads as NaN, or as an index far out of range.
inline constexpr int poison = 0xFF;

/// Thrown within the emulator, and turned into a status where the call returns.
struct Failure {
  cudaError_t code = cudaSuccess;
  std::string cause;
};

}  // namespace sinoflow::emulator
