// find_percentiles on the device. Its counts are exact, so the same values give the same limits as on the
// host.
#include <bit>

#include "kernels/lines/line_kernels.hpp"
#include "kernels/lines/line_threads.cuh"
#include "kernels/simd/value_maths.hpp"
#include "methods/postprocess/find_percentiles.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {
namespace {

using Count = unsigned long long;

constexpr unsigned sign_bit = 0x80000000;

/// Keys sort as their floats do. Each of these two only grows, and both start at 0.
struct KeyRange {
  unsigned inverse_of_lowest;
  unsigned highest;
};

float float_of(unsigned key) { return std::bit_cast<float>(key >= sign_bit ? key - sign_bit : ~key); }

template <class T>
struct CountLine {
  BasicPlanes<const T> input;
  Count* counts;
  KeyRange* range;
  bool counts_zeros;

  __device__ void operator()(const LineThread& thread) const {
    const T* const from = input.line(thread.slice, thread.line);
    KeyRange own{0, 0};
    // Equal neighbours are counted together, or all threads of an even region would queue for one bin.
    unsigned bin = 0;
    Count run = 0;
    const auto add_run = [&] {
      if (run > 0 && (counts_zeros || bin != sign_bit >> float_bin_shift)) atomicAdd(&counts[bin], run);
    };
    thread.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t /*x*/, T value) {
          const unsigned bits = __float_as_uint(finite_or_zero<OneLane>(static_cast<float>(value)) + 0.0F);
          const unsigned key = bits >= sign_bit ? ~bits : bits + sign_bit;
          own = {maximum(own.inverse_of_lowest, ~key), maximum(own.highest, key)};
          if (key >> float_bin_shift != bin) {
            add_run();
            bin = key >> float_bin_shift;
            run = 0;
          }
          ++run;
        });
    add_run();
    // A stale value only costs an atomic that was not needed.
    if (own.inverse_of_lowest > range->inverse_of_lowest)
      atomicMax(&range->inverse_of_lowest, own.inverse_of_lowest);
    if (own.highest > range->highest) atomicMax(&range->highest, own.highest);
  }
};

class DeviceFindPercentiles : public DeviceMethod {
 public:
  explicit DeviceFindPercentiles(const PercentileSpec& spec) : spec_(spec) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<Count>(float_bin_count) + bytes_for<KeyRange>(1)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    counts_ = tables.take<Count>(float_bin_count).data();
    range_ = tables.take<KeyRange>(1).data();
    context.stream.clear(counts_, float_bin_count * sizeof(Count));
    context.stream.clear(range_, sizeof(KeyRange));
  }

  void run(const ConstBlock& input, const Block& /*output*/, DeviceContext& context) override {
    with_type(input.dtype, [&]<class T>(T) {
      for_each_line_thread(input, context.stream,
                           CountLine<T>{planes_of<T>(input), counts_, range_, spec_.counts_zeros});
    });
  }

  void finish(DeviceContext& context) override {
    const KeyRange range = context.download(range_, 1).front();
    Extremes own;
    if (range.highest > 0) own.cover(float_of(~range.inverse_of_lowest), float_of(range.highest));
    std::vector<std::uint64_t> counts;
    context.reporter.publish("limits", spec_.limits(context.reducer.all_reduce(own), [&](Range bins) {
      counts = context.download(reinterpret_cast<const std::uint64_t*>(counts_ + bins.begin), bins.size());
      context.reducer.all_reduce_sum(counts);
      return std::span<const std::uint64_t>(counts);
    }));
  }

 private:
  PercentileSpec spec_;
  Count* counts_ = nullptr;
  KeyRange* range_ = nullptr;
};

const DeviceRegistration<PercentileSpec, DeviceFindPercentiles> find_percentiles;

}  // namespace
}  // namespace sinoflow::methods
