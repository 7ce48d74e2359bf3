#include <benchmark/benchmark.h>

#include <numbers>

#include "benchmarks/kernels/figures.hpp"
#include "methods/reconstruct/host_backend.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::testing {
namespace {

using namespace methods;

struct Unheard : Reporter {
  void warn(const std::string& /*message*/) override {}
  void publish(const std::string& /*side_output*/, const Value& /*value*/) override {}
};

/// Between slices of 2560 x 2560 and one subset of 1801 angles, on one core. An update is one voxel at one
/// angle.
void projector(benchmark::State& state, bool is_forward) {
  constexpr std::size_t side = 2560;
  const auto slices = static_cast<std::size_t>(state.range(0));
  const auto subsets = static_cast<std::size_t>(state.range(1));
  std::vector<double> angles(1801);
  for (std::size_t a = 0; a < angles.size(); ++a)
    angles[a] = std::numbers::pi * static_cast<double>(a) / 1800;
  const IterativeProblem problem{.angles = angles,
                                 .order = interleaved_order(angles.size(), subsets),
                                 .padding = {.length = side},
                                 .centre = 1279.5,
                                 .grid = {side, side, 1279.5, 1279.5}};
  const Range subset = subset_of(angles.size(), subsets, 0);
  const PlaneShape sinogram_shape{subset.size(), side};

  HostProblem host(problem);
  Footprint footprint = host.footprint(slices);
  footprint.shared += problem.image_shape().bytes(slices) + sinogram_shape.bytes(slices);
  MemoryBudget budget(footprint.tables + footprint.scratch(1) + 64_MiB);
  const Buffer memory(budget, "projector", footprint.tables + footprint.scratch(1));
  Arena tables(memory.bytes());
  host.start(tables);
  Workers workers(1);
  Unheard reporter;
  Context context(workers, footprint, memory.bytes().subspan(footprint.tables), slices, reporter);
  const HostBackend backend(host, slices, context);
  const Planes images = problem.image_shape().take(context.scratch, slices);
  const Planes sinograms = sinogram_shape.take(context.scratch, slices);
  assign(backend, images, Always{1});
  assign(backend, sinograms, Always{1});

  for ([[maybe_unused]] const auto iteration : state) {
    if (is_forward) {
      backend.project(images, subset, sinograms);
    } else {
      backend.backproject(sinograms, subset, images);
    }
  }
  state.counters["per_slice"] = time_for_each(slices);
  state.counters["updates"] = rate_of(slices * subset.size() * side * side);
}

void slices_and_subsets(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"batch", "subsets"})
      ->ArgsProduct({{1, 2, 4, 8, 16}, {1, 6, 24}})
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(projector, forward, true)->Apply(slices_and_subsets);
BENCHMARK_CAPTURE(projector, back, false)->Apply(slices_and_subsets);

}  // namespace
}  // namespace sinoflow::testing
