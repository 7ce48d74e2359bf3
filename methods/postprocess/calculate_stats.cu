// calculate_stats on the device.
#include <algorithm>

#include "kernels/lines/line_threads.cuh"
#include "kernels/simd/value_maths.hpp"
#include "methods/common/totals.cuh"
#include "methods/postprocess/calculate_stats.hpp"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

constexpr unsigned stats_threads = 128;

/// A warp adds up a line in an order that depends on its length alone, and has a total of its own.
template <class T>
__global__ void __launch_bounds__(stats_threads)
    summarise_lines(BasicPlanes<const T> input, std::size_t lines, VolumeStats* totals, std::size_t warps) {
  using Value = std::conditional_t<std::is_integral_v<T>, unsigned, float>;
  using Sum = std::conditional_t<std::is_integral_v<T>, unsigned long long, double>;
  constexpr unsigned together = 2 * loads_in_flight;
  const auto counted = [](Value value) {
    if constexpr (!std::is_integral_v<T>) value = finite_or_zero<OneLane>(value);
    return value;
  };

  const std::size_t warp = (blockIdx.x * stats_threads + threadIdx.x) / warp_size;
  const unsigned lane = threadIdx.x % warp_size;
  if (warp >= warps) return;
  for (std::size_t line = warp; line < lines; line += warps) {
    const T* const from = input.line(line / input.lines, line % input.lines);
    Value low = counted(from[0]);
    Value high = low;
    Sum sum = 0;
    const auto cover = [&](Value other_low, Value other_high, Sum other_sum) {
      low = other_low < low ? other_low : low;
      high = other_high > high ? other_high : high;
      sum += other_sum;
    };
    std::size_t x = lane;
    for (; x + (together - 1) * warp_size < input.columns; x += together * warp_size) {
      Value values[together];
      for (unsigned i = 0; i < together; ++i) values[i] = counted(from[x + i * warp_size]);
      for (const Value value : values) cover(value, value, value);
    }
    for (; x < input.columns; x += warp_size) cover(counted(from[x]), counted(from[x]), counted(from[x]));
    for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
      const Value other_low = __shfl_xor_sync(whole_warp, low, distance);
      const Value other_high = __shfl_xor_sync(whole_warp, high, distance);
      cover(other_low, other_high, __shfl_xor_sync(whole_warp, sum, distance));
    }
    if (lane == 0) totals[warp].add_line(low, high, static_cast<double>(sum));
  }
}

class DeviceCalculateStats : public DeviceMethod {
 public:
  explicit DeviceCalculateStats(const StatisticsSpec& spec)
      : voxels_(spec.shape.voxels()),
        totals_{std::min(std::max(spec.shape.angles, spec.shape.rows) * 2, enough_warps)} {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = totals_.table_bytes()};
  }

  void start(Arena& tables, DeviceContext& context) override { totals_.start(tables, context); }

  void run(const ConstBlock& input, const Block& /*output*/, DeviceContext& context) override {
    const std::size_t lines = input.slices.size() * input.lines;
    const std::size_t warps = std::min(lines, totals_.count);
    const Launch shape{.grid = blocks_for(warps * warp_size, stats_threads), .block = stats_threads};
    with_type(input.dtype, [&]<class T>(T) {
      launch(summarise_lines<T>, shape, context.stream, planes_of<T>(input), lines, totals_.data, warps);
    });
  }

  void finish(DeviceContext& context) override {
    context.reporter.publish("glob_stats", totals_.reduce(context).glob_stats(voxels_));
  }

 private:
  /// They have 4 MiB of loads under way, which keeps an H100's memory busy.
  static constexpr std::size_t enough_warps = 4096;

  std::size_t voxels_;
  DeviceTotals<VolumeStats> totals_;
};

const DeviceRegistration<StatisticsSpec, DeviceCalculateStats> calculate_stats;

}  // namespace
}  // namespace sinoflow::methods
