#include "methods/postprocess/calculate_stats.hpp"

#include <algorithm>

#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/totals.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

struct HostStats : VolumeStats {
  void add(const float* values, std::size_t count) {
    const LineSummary line = active_kernels<LineKernels>().summarise(values, count);
    add_line(line.minimum, line.maximum, line.sum);
  }

  template <std::integral T>
  void add(const T* values, std::size_t count) {
    T low = values[0];
    T high = values[0];
    std::uint64_t total = 0;
    for (std::size_t x = 0; x < count; ++x) {
      low = std::min(low, values[x]);
      high = std::max(high, values[x]);
      total += values[x];
    }
    add_line(low, high, static_cast<double>(total));
  }
};

class CalculateStats : public LineMethod {
 public:
  Needs plan(const Volume& input) override {
    dtype_ = input.dtype;
    shape_ = input.shape;
    return {.input = input.dtype, .output = input, .effect = Effect::observes};
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<StatisticsSpec>::of({shape_});
  }

  void start(Arena& /*tables*/, Context& context) override { totals_.start(context); }

  void run(const Line& line) override {
    with_type(dtype_,
              [&]<class T>(T) { totals_[line.worker].add(static_cast<const T*>(line.input), line.columns); });
  }

  void finish(Context& context) override {
    context.publish("glob_stats", totals_.reduce(context).glob_stats(shape_.voxels()));
  }

 private:
  DType dtype_ = DType::f32;
  Shape shape_;
  WorkerTotals<HostStats> totals_;
};

const Registration<CalculateStats> calculate_stats(
    {.names = {{"httomo.methods", "calculate_stats"}},
     .summary = "Find the minimum, maximum, mean and count of the whole volume.",
     .side_outputs = {{"glob_stats", Value::List{0.0, 1.0, 0.5, 8}}},
     .only_serves_export = true});

}  // namespace
}  // namespace sinoflow::methods
