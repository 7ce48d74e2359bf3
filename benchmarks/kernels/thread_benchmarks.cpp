// The compute-bound stages on one thread and on more, with no reading or writing to compete for the cores.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <thread>

#include "tests/support/method_rig.hpp"

namespace sinoflow::testing {
namespace {

constexpr Shape four_sinograms{1801, 4, 2560};
constexpr Shape four_projections{4, 2160, 2560};

void threads(benchmark::State& state, const MethodName& name, const Arguments& arguments, Shape shape,
             DType dtype = DType::f32) {
  const auto workers = static_cast<std::size_t>(state.range());
  // As in a plan, a few workers get the method's lanes, and many get the largest batch.
  MethodRig rig(name, arguments, Array::random(shape, dtype, 1, 4000, 1),
                {.batch = workers < 32 ? 0U : 4U, .workers = workers});
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    rig.load_first_batch();
    state.ResumeTiming();
    rig.compute();
  }
}

void doubling_threads(benchmark::internal::Benchmark* benchmark) {
  benchmark->RangeMultiplier(2)->Range(1, std::max(2U, std::thread::hardware_concurrency()));
  benchmark->MinWarmUpTime(0.1)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(threads, gridrec, {"tomopy.recon.algorithm", "recon"}, {{"algorithm", "gridrec"}},
                  four_sinograms)
    ->Apply(doubling_threads);
BENCHMARK_CAPTURE(threads, fbp, {"httomolibgpu.recon.algorithm", "FBP"}, {{"recon_size", 1024}},
                  four_sinograms)
    ->Apply(doubling_threads);
BENCHMARK_CAPTURE(threads, all_stripes, {"tomopy.prep.stripe", "remove_all_stripe"}, {}, four_sinograms)
    ->Apply(doubling_threads);
BENCHMARK_CAPTURE(threads, sorting, {"httomolibgpu.prep.stripe", "remove_stripe_based_sorting"}, {},
                  four_sinograms)
    ->Apply(doubling_threads);
BENCHMARK_CAPTURE(threads, paganin, {"httomolibgpu.prep.phase", "paganin_filter"}, {}, four_projections)
    ->Apply(doubling_threads);
BENCHMARK_CAPTURE(threads, median, {"httomolibgpu.misc.corr", "median_filter"}, {}, four_projections,
                  DType::u16)
    ->Apply(doubling_threads);

}  // namespace
}  // namespace sinoflow::testing
