// mma.sync, ldmatrix and cp.async, under the names of runtime/device/cuda/tensor_cores.cuh. They trap on a
// card before sm_80.
#pragma once

#include "tests/emulator/language/cooperation.hpp"

namespace sinoflow::emulator {

void multiply_add(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1, Site site = Site());
void load_transposed(unsigned (&b)[4], const uint4* row, Site site = Site());

/// The target is poison from now until a wait that covers the copy.
void copy_or_clear(uint4* to, const uint4* from, bool exists, Site site = Site());
void commit_copies();
void wait_for_copies();

}  // namespace sinoflow::emulator
