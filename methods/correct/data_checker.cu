#include "kernels/lines/line_threads.cuh"
#include "methods/correct/data_checker.hpp"
#include "runtime/method/device_method.hpp"

namespace sinoflow::cuda {
namespace {

template <class T>
struct CountZeros {
  Lines<const T> input;
  ValueCounts* value_counts;

  __device__ void operator()(const LineThread& thread) const {
    const T* const from = input.at(thread.slice, thread.line);
    unsigned long long zeros = 0;
    thread.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t /*x*/, T value) { zeros += value == 0 ? 1 : 0; });
    if (zeros > 0) atomicAdd(&value_counts->zeros, zeros);
  }
};

class DeviceDataChecker : public CountingDeviceMethod {
 public:
  explicit DeviceDataChecker(CheckSpec spec) : spec_(std::move(spec)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = bytes_for<ValueCounts>(2)};
  }

  void start(Arena& tables, DeviceContext& context) override {
    value_counts_ = tables.take<ValueCounts>(2).data();
    context.stream.clear(value_counts_, 2 * sizeof(ValueCounts));
  }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context,
                 bool is_halo) override {
    if (spec_.repairs) return context.stream.zero_non_finite(output, value_counts_ + (is_halo ? 1 : 0));
    if (!spec_.watches_zeros || is_halo) return;
    with_type(input.dtype, [&]<class T>(T) {
      for_each_line_thread(input, context.stream, CountZeros<T>{Lines<const T>(input), value_counts_});
    });
  }

  void finish(DeviceContext& context) override {
    for (const std::string& warning :
         spec_.warnings(context.reducer.all_reduce(context.download(value_counts_, 1).front())))
      context.reporter.warn(warning);
  }

 private:
  CheckSpec spec_;
  /// A second one takes what is found in a halo, and is never read.
  ValueCounts* value_counts_ = nullptr;
};

const DeviceRegistration<CheckSpec, DeviceDataChecker> registration;

}  // namespace
}  // namespace sinoflow::cuda
