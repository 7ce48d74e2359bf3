#include <benchmark/benchmark.h>

#include "benchmarks/kernels/figures.hpp"
#include "kernels/fft/fft_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow::testing {
namespace {

/// Its data are zeros, which cost the same as any others and never overflow.
class ZeroTransform {
 public:
  explicit ZeroTransform(std::size_t length)
      : memory_(budget_, "FFT", fft_table_bytes(length) + bytes_for<float>(fft_buffer_floats(length))) {
    Arena arena({memory_.data(), memory_.size()});
    plan_ = make_fft_plan(length, arena);
    buffer_ = arena.take<float>(fft_buffer_floats(length));
    std::fill(buffer_.begin(), buffer_.end(), 0.0F);
  }

  void run(bool scrambled_input) const {
    const FftKernels& fft = active_kernels<FftKernels>();
    (scrambled_input ? fft.from_scrambled : fft.to_scrambled)(plan_, buffer_.data(), scrambled_input);
  }

 private:
  MemoryBudget budget_{1_GiB};
  Buffer memory_;
  FftPlan plan_;
  std::span<float> buffer_;
};

void lane_fft(benchmark::State& state, bool scrambled_input) {
  const ZeroTransform transform(static_cast<std::size_t>(state.range(0)));
  for ([[maybe_unused]] const auto iteration : state) transform.run(scrambled_input);
  state.counters["per_transform"] = time_for_each(fft_lanes());
}

/// The floor of `paganin_filter` for 2160 x 2560 padded to 4096 x 4096: each way, a transform for each pair
/// of rows and one for each column of the half spectrum, on data that never leave the cache.
void paganin_ffts_alone(benchmark::State& state) {
  constexpr std::size_t length = 4096;
  const ZeroTransform transform(length);
  const std::size_t calls = divide_up(2160 / 2, fft_lanes()) + divide_up(length / 2 + 1, fft_lanes());
  for ([[maybe_unused]] const auto iteration : state) {
    for (std::size_t call = 0; call < calls; ++call) {
      transform.run(false);
      transform.run(true);
    }
  }
}

BENCHMARK(paganin_ffts_alone)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(lane_fft, to_scrambled, false)->Arg(3602)->Arg(4096)->Arg(5120)->Arg(8192);
BENCHMARK_CAPTURE(lane_fft, from_scrambled, true)->Arg(4096)->Arg(8192);

}  // namespace
}  // namespace sinoflow::testing
