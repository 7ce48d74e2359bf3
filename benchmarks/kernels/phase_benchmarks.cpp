#include <benchmark/benchmark.h>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

void phase_method(benchmark::State& state, const MethodName& name) {
  const Array projection = Array::random({1, 2160, 2560}, DType::f32, 0.1, 1, 1);
  MethodRig rig(name, {}, projection);
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();  // It works in place, and would soon take logarithms of negative values.
    rig.load_first_batch();
    state.ResumeTiming();
    rig.compute();
  }
}

BENCHMARK_CAPTURE(phase_method, paganin_filter, {"httomolibgpu.prep.phase", "paganin_filter"})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(phase_method, paganin_filter_savu, {"httomolibgpu.prep.phase", "paganin_filter_savu"})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(phase_method, paganin_filter_savu_legacy,
                  {"httomolibgpu.prep.phase", "paganin_filter_savu_legacy"})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(phase_method, retrieve_phase, {"tomopy.prep.phase", "retrieve_phase"})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace sinoflow::testing
