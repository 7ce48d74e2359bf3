#include "kernels/lines/line_threads.cuh"
#include "methods/common/totals.cuh"
#include "methods/correct/data_checker.hpp"

namespace sinoflow::methods {
namespace {

template <class T>
struct CountZeros {
  BasicPlanes<const T> input;
  ValueCounts* value_counts;

  __device__ void operator()(const LineThread& thread) const {
    const T* const from = input.line(thread.slice, thread.line);
    unsigned long long zeros = 0;
    thread.along(
        input.columns, [&](std::size_t x) { return from[x]; },
        [&](std::size_t /*x*/, T value) { zeros += value == 0 ? 1 : 0; });
    if (zeros > 0) atomicAdd(&value_counts->zeros, zeros);
  }
};

class DeviceDataChecker : public FusingDeviceMethod {
 public:
  explicit DeviceDataChecker(CheckSpec spec) : spec_(std::move(spec)) {}

  DeviceFootprint footprint(std::size_t /*batch*/) const override {
    return {.tables = 2 * found_.table_bytes()};
  }

  void start(Arena& tables, DeviceContext& context) override {
    found_.start(tables, context);
    in_halo_.start(tables, context);
  }

  Fusion fusion() const override { return Fusion::none; }

  void transform(const ConstBlock& input, const Block& output, DeviceContext& context, bool is_halo,
                 const FusedSteps& /*steps*/) override {
    if (spec_.repairs) return context.stream.zero_non_finite(output, (is_halo ? in_halo_ : found_).data);
    if (!spec_.watches_zeros || is_halo) return;
    with_type(input.dtype, [&]<class T>(T) {
      for_each_line_thread(input, context.stream, CountZeros<T>{planes_of<T>(input), found_.data});
    });
  }

  void finish(DeviceContext& context) override {
    for (const std::string& warning : spec_.warnings(found_.reduce(context))) context.reporter.warn(warning);
  }

 private:
  CheckSpec spec_;
  DeviceTotals<ValueCounts> found_{1};
  /// It is never read.
  DeviceTotals<ValueCounts> in_halo_{1};
};

const DeviceRegistration<CheckSpec, DeviceDataChecker> registration;

}  // namespace
}  // namespace sinoflow::methods
