#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

constexpr const char* tomobar = "httomolibgpu.recon.algorithm";
constexpr const char* tomopy = "tomopy.recon.algorithm";
const MethodName ours{"sinoflow.methods", "reconstruct"};

/// Sinograms of 1801 x 2560 on one core, in batches of the benchmark's argument.
void reconstruct(benchmark::State& state, const MethodName& name, const Arguments& arguments) {
  const auto batch = static_cast<std::size_t>(state.range(0));
  const Array sinograms = Array::random({1801, batch, 2560}, DType::f32, 0, 1, 1);
  MethodRig rig(name, arguments, sinograms, {.batch = batch});
  if (batch > rig.needs().lanes) return state.SkipWithError("this processor takes fewer slices at once");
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

BENCHMARK_CAPTURE(reconstruct, gridrec, {tomopy, "recon"}, {{"algorithm", "gridrec"}})->Apply(each_batch);
BENCHMARK_CAPTURE(reconstruct, lprec, {tomobar, "LPRec3d_tomobar"}, {})->Apply(each_batch);
BENCHMARK_CAPTURE(reconstruct, fourier, ours, {})->Apply(each_batch);
BENCHMARK_CAPTURE(reconstruct, fourier_tilted, ours, {{"tilt", 5}})->Apply(each_batch);
BENCHMARK_CAPTURE(reconstruct, true_fbp, ours, {{"algorithm", "fbp"}})->Apply(each_batch)->Arg(8);
BENCHMARK_CAPTURE(reconstruct, astra_fbp, {tomobar, "FBP2d_astra"}, {})->Apply(each_batch)->Arg(8);
BENCHMARK_CAPTURE(backproject, whole, {}, 2560)->Apply(each_batch)->Arg(8);
BENCHMARK_CAPTURE(backproject, middle, {{"recon_size", 1024}}, 1024)->Apply(each_batch)->Arg(8);
BENCHMARK_CAPTURE(reconstruct, fbp, {tomobar, "FBP3d_tomobar"}, {})->Apply(each_batch)->Arg(8);

void full_lanes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("batch")->Arg(8)->Arg(16)->Unit(benchmark::kMillisecond);
}

// One iteration. SIRT and MLEM also project and backproject one flat slice for each batch.
BENCHMARK_CAPTURE(reconstruct, sirt, {tomobar, "SIRT3d_tomobar"}, {{"iterations", 1}})->Apply(full_lanes);
BENCHMARK_CAPTURE(reconstruct, cgls, {tomobar, "CGLS3d_tomobar"}, {{"iterations", 1}})->Apply(full_lanes);
BENCHMARK_CAPTURE(reconstruct, tomopy_fbp, {tomopy, "recon"}, {{"algorithm", "fbp"}})->Apply(full_lanes);
BENCHMARK_CAPTURE(reconstruct, tomopy_osem, {tomopy, "recon"}, {{"algorithm", "osem"}, {"num_block", 12}})
    ->Apply(full_lanes);

}  // namespace
}  // namespace sinoflow::testing
