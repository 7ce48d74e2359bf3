#pragma once

#include <gtest/gtest.h>

#include <string>

#include "kernels/simd/dispatch.hpp"

namespace sinoflow::testing {

/// Runs `test` with each instruction set that this processor has. The widest is active afterwards.
template <class Test>
void on_every_isa(Test test) {
  for (const Isa isa : supported_isas()) {
    SCOPED_TRACE(std::string(name_of(isa)));
    use_isa(isa);
    test();
  }
}

}  // namespace sinoflow::testing
