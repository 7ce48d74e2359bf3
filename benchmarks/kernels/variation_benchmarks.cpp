#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

/// Sixteen slices of 2560 x 2560, which is far more than the cache holds. An update is one iteration of one
/// voxel of the result.
void total_variation(benchmark::State& state, const char* method) {
  constexpr Shape shape{2560, 16, 2560};
  constexpr int iterations = 20;
  MethodRig rig({"httomolibgpu.misc.denoise", method}, {{"iterations", iterations}},
                Array::random(shape, DType::f32, 0, 1, 1),
                {.workers = static_cast<std::size_t>(state.range())});
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["per_update"] = time_for_each(iterations * shape.voxels());
}

void one_and_two_threads(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(total_variation, rof, "total_variation_ROF")->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(total_variation, pd, "total_variation_PD")->Apply(one_and_two_threads);

}  // namespace
}  // namespace sinoflow::testing
