#include <benchmark/benchmark.h>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

/// 2000 columns are the most that are not binned, and 2557 is prime.
void find_center_vo(benchmark::State& state, const std::string& module) {
  const Shape shape{1801, 1, static_cast<std::size_t>(state.range(0))};
  const Array sinogram = Array::random(shape, DType::f32, 0, 1, 1);
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    MethodRig rig({module, "find_center_vo"}, {}, sinogram, {.pattern = Pattern::sinogram});
    state.ResumeTiming();
    benchmark::DoNotOptimize(rig.run());
  }
}

BENCHMARK_CAPTURE(find_center_vo, httomolibgpu, "httomolibgpu.recon.rotation")
    ->Arg(2000)
    ->Arg(2557)
    ->Arg(2560)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(find_center_vo, tomopy, "tomopy.recon.rotation")
    ->Arg(2000)
    ->Arg(2560)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace sinoflow::testing
