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

/// One subset of six of a scan of 1801 x 2560, with the usual smoothing, for 6 slices and their halo of 10.
/// FISTA and ADMM first find their step length, which they do once for all iterations of a slab.
void regularised_subset(benchmark::State& state, const char* method, Arguments arguments) {
  arguments.merge(Arguments{{"iterations", 1}, {"subsets_number", 1}});
  MethodRig rig({"httomolibgpu.recon.algorithm", method}, arguments,
                Array::random({301, 6, 2560}, DType::f32, 0, 1, 1));
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["per_slice"] = time_for_each(16);
}

void one_and_two_threads(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(total_variation, rof, "total_variation_ROF")->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(total_variation, pd, "total_variation_PD")->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(regularised_subset, fista, "FISTA3d_tomobar", {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(regularised_subset, admm, "ADMM3d_tomobar", {{"initialisation", Value()}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(regularised_subset, osem, "OSEM3d_tomobar", {})->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace sinoflow::testing
