#include <benchmark/benchmark.h>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

MethodName of_gpu(const char* method) { return {"httomolibgpu.prep.stripe", method}; }
MethodName of_tomopy(const char* method) { return {"tomopy.prep.stripe", method}; }

const MethodName sorting = of_gpu("remove_stripe_based_sorting");
const MethodName gpu_all = of_gpu("remove_all_stripe");
const MethodName tomopy_all = of_tomopy("remove_all_stripe");

/// Noise, with a dead and a bright column in every hundred.
Array striped_sinogram() {
  const Array noise = Array::random({1801, 1, 2560}, DType::f32, 0.9, 1.1, 1);
  return {noise.shape(), DType::f32, [&](std::size_t angle, std::size_t row, std::size_t column) {
            return column % 100 == 20 ? 0.5 : noise(angle, row, column) + (column % 100 == 70 ? 0.2 : 0.0);
          }};
}

void time_stripe_filter(benchmark::State& state, const MethodName& name, const Arguments& arguments,
                        const Array& sinogram) {
  MethodRig rig(name, arguments, sinogram);
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    rig.load_first_batch();  // These methods work in place, and would soon have no stripes left.
    state.ResumeTiming();
    rig.compute();
  }
}

void stripes(benchmark::State& state, const MethodName& name, const Arguments& arguments) {
  static const Array sinogram = striped_sinogram();
  time_stripe_filter(state, name, arguments, sinogram);
}

/// Some lines are far larger than the rest. With two or more, that is the sort's worst case.
void stripes_beside_outliers(benchmark::State& state) {
  const Array usual = striped_sinogram();
  const auto lines = static_cast<std::size_t>(state.range());
  time_stripe_filter(state, sorting, {}, {usual.shape(), DType::f32, [&](std::size_t angle, auto... at) {
                                            return angle < lines ? 1e30 : usual(angle, at...);
                                          }});
}

const Arguments square{{"size", 11}, {"dim", 2}};

BENCHMARK_CAPTURE(stripes, sorting_11, sorting, {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, sorting_31, sorting, {{"size", 31}})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, sorting_11_by_11, sorting, square)->Unit(benchmark::kMillisecond);
BENCHMARK(stripes_beside_outliers)->Arg(1)->Arg(2)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, all, gpu_all, {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, all_normalized, tomopy_all, {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, titarenko, of_gpu("remove_stripe_ti"), {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, raven, of_gpu("raven_filter"), {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, wavelets, of_gpu("remove_stripe_fw"), {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, miqueles, of_tomopy("remove_stripe_ti"), {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, running_mean, of_tomopy("remove_stripe_sf"), {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, filtering, of_tomopy("remove_stripe_based_filtering"), {})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, fitting, of_tomopy("remove_stripe_based_fitting"), {})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, interpolation, of_tomopy("remove_stripe_based_interpolation"), {})
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, large, of_tomopy("remove_large_stripe"), {})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(stripes, dead, of_tomopy("remove_dead_stripe"), {})->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace sinoflow::testing
