#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

constexpr const char* tomobar = "httomolibgpu.recon.algorithm";

/// Sinograms of 1801 x 2560 on one core, in batches of the benchmark's argument.
void reconstruct(benchmark::State& state, const MethodName& name, const Arguments& arguments) {
  const auto batch = static_cast<std::size_t>(state.range(0));
  const Array sinograms = Array::random({1801, batch, 2560}, DType::f32, 0, 1, 1);
  MethodRig rig(name, arguments, sinograms, {.batch = batch});
  rig.load_first_batch();
  for ([[maybe_unused]] const auto iteration : state) rig.compute();
  state.counters["per_slice"] = time_for_each(batch);
}

/// An update adds one angle to one voxel. `FBP` has no mask, and so makes them all.
void backproject(benchmark::State& state, const Arguments& arguments, std::size_t side) {
  reconstruct(state, {tomobar, "FBP"}, arguments);
  state.counters["updates"] = rate_of(static_cast<std::size_t>(state.range(0)) * 1801 * side * side);
}

void each_batch(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("batch")->Arg(1)->Arg(2)->Arg(4)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(reconstruct, gridrec, {"tomopy.recon.algorithm", "recon"}, {{"algorithm", "gridrec"}})
    ->Apply(each_batch);
BENCHMARK_CAPTURE(reconstruct, lprec, {tomobar, "LPRec3d_tomobar"}, {})->Apply(each_batch);
BENCHMARK_CAPTURE(backproject, whole, {}, 2560)->Apply(each_batch);
BENCHMARK_CAPTURE(backproject, middle, {{"recon_size", 1024}}, 1024)->Apply(each_batch);
BENCHMARK_CAPTURE(reconstruct, fbp, {tomobar, "FBP3d_tomobar"}, {})->Apply(each_batch);

}  // namespace
}  // namespace sinoflow::testing
