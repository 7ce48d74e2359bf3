#include <benchmark/benchmark.h>

#include "methods/fft/fft_kernels.hpp"
#include "methods/simd/dispatch.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::testing {
namespace {

/// An item is one transform. The data are zeros, which cost the same as any others and never overflow.
void lane_fft(benchmark::State& state, bool scrambled_input) {
  const auto length = static_cast<std::size_t>(state.range(0));
  MemoryBudget budget(1_GiB);
  const Bytes size = fft_table_bytes(length) + bytes_for<float>(fft_buffer_floats(length));
  const Buffer memory(budget, "FFT", size);
  Arena arena({memory.data(), size});
  const FftPlan plan = make_fft_plan(length, arena);
  const std::span<float> buffer = arena.take<float>(fft_buffer_floats(length));
  std::fill(buffer.begin(), buffer.end(), 0.0F);

  const FftKernels& fft = kernels<FftKernels>();
  const auto transform = scrambled_input ? fft.from_scrambled : fft.to_scrambled;
  for ([[maybe_unused]] const auto iteration : state) transform(plan, buffer.data(), false);
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(fft.lanes));
}

BENCHMARK_CAPTURE(lane_fft, to_scrambled, false)->Arg(3602)->Arg(4096)->Arg(5120)->Arg(8192);
BENCHMARK_CAPTURE(lane_fft, from_scrambled, true)->Arg(4096)->Arg(8192);

}  // namespace
}  // namespace sinoflow::testing
