// The rates that the floors of whole_runs.py rest on. After Google Benchmark's flags comes the number of
// threads.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <cstring>

#include "benchmarks/machine/peak_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/buffer.hpp"

namespace sinoflow {
namespace {

void multiply_adds(benchmark::State& state) {
  const PeakKernels& peak = active_kernels<PeakKernels>();
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(peak.multiply_add_in_registers(0.5F));
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(peak.multiply_adds));
}

/// Each thread copies one half of a buffer, far larger than its share of the caches, to the other.
void memory_copy(benchmark::State& state) {
  constexpr Bytes size = 256_MiB;
  MemoryBudget budget(size);
  const Buffer memory(budget, "copies", size);
  std::memset(memory.data(), 1, size);
  for ([[maybe_unused]] const auto iteration : state) {
    std::memcpy(memory.data() + size / 2, memory.data(), size / 2);
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(size));
}

// NOLINTBEGIN: Google Benchmark's registry owns these.
benchmark::internal::Benchmark* const arithmetic =
    benchmark::RegisterBenchmark("multiply_adds", multiply_adds);
benchmark::internal::Benchmark* const copying = benchmark::RegisterBenchmark("memory_copy", memory_copy);
// NOLINTEND

}  // namespace
}  // namespace sinoflow

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  const int threads = count == 2 ? static_cast<int>(std::strtol(words[1], nullptr, 10)) : 1;
  if ((count > 2 || threads < 1) && benchmark::ReportUnrecognizedArguments(count, words)) return 2;
  for (auto* each : {sinoflow::arithmetic, sinoflow::copying}) each->Threads(threads)->UseRealTime();
  benchmark::RunSpecifiedBenchmarks();
}
