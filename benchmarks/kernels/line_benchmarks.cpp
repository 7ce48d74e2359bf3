#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

void line_method(benchmark::State& state, const MethodName& name, const Arguments& arguments) {
  const Array projection = Array::random({1, 2160, 2560}, DType::f32, 0.1, 1, 1);
  MethodRig rig(name, arguments, projection);
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["voxels"] = rate_of(projection.shape().voxels());
}

BENCHMARK_CAPTURE(line_method, normalize, {"tomopy.prep.normalize", "normalize"}, {});
BENCHMARK_CAPTURE(line_method, minus_log, {"tomopy.prep.normalize", "minus_log"}, {});

}  // namespace
}  // namespace sinoflow::testing
