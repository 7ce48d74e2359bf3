#include <benchmark/benchmark.h>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

void time_finder(benchmark::State& state, const MethodName& name, const Arguments& arguments, Shape shape) {
  const Array data = Array::random(shape, DType::f32, 0, 1, 1);
  const Pattern pattern = shape.rows == 1 ? Pattern::sinogram : Pattern::projection;
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    MethodRig rig(name, arguments, data, {.pattern = pattern});
    state.ResumeTiming();
    benchmark::DoNotOptimize(rig.run());
  }
}

/// 2000 columns are the most that are not binned, and 2557 is prime.
void find_center_vo(benchmark::State& state, const std::string& module) {
  time_finder(state, {module, "find_center_vo"}, {}, {1801, 1, static_cast<std::size_t>(state.range(0))});
}

void find_center_pc(benchmark::State& state, const Arguments& arguments) {
  time_finder(state, {"tomopy.recon.rotation", "find_center_pc"}, arguments, {2, 2160, 2560});
}

void find_center_360(benchmark::State& state, const Arguments& arguments) {
  time_finder(state, {"httomolibgpu.recon.rotation", "find_center_360"}, arguments, {3601, 1, 2560});
}

const Arguments finest_from_guess{{"tol", 0.01}, {"rotc_guess", 1300.3}};
const Arguments wide_and_thorough{{"win_width", 100}, {"norm", true}, {"use_overlap", true}};

BENCHMARK_CAPTURE(find_center_pc, usual, {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(find_center_pc, finest, finest_from_guess)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(find_center_360, usual, {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(find_center_360, thorough, wide_and_thorough)->Unit(benchmark::kMillisecond);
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
