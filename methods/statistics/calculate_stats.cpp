#include <algorithm>
#include <limits>
#include <vector>

#include "methods/lines/line_kernels.hpp"
#include "methods/simd/dispatch.hpp"
#include "methods/statistics/exact_sum.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

struct alignas(cache_line) Tally {
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();
  ExactSum sum;

  void cover(double low, double high) {
    minimum = std::min(minimum, low);
    maximum = std::max(maximum, high);
  }

  void add(const float* values, std::size_t count) {
    const LineSummary line = kernels<LineKernels>().summarise(values, count);
    cover(line.minimum, line.maximum);
    sum.add(line.sum);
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
    cover(low, high);
    sum.add(static_cast<double>(total));
  }
};

class CalculateStats : public LineMethod {
 public:
  Needs plan(const Volume& input) override {
    dtype_ = input.dtype;
    count_ = input.shape.voxels();
    return {.input = input.dtype, .output = input, .effect = Effect::observes};
  }

  void start(Arena& /*tables*/, Context& context) override { tallies_.resize(context.workers()); }

  void run(const Line& line) override {
    with_type(dtype_, [&]<class T>(T) {
      tallies_[line.worker].add(static_cast<const T*>(line.input), line.columns);
    });
  }

  void finish(Context& context) override {
    Tally all;
    for (const Tally& tally : tallies_) {
      all.cover(tally.minimum, tally.maximum);
      all.sum.merge(tally.sum);
    }
    // Adding zero makes +0 of -0, since which of the two is met first depends on the threads.
    context.publish("glob_stats", Value::List{all.minimum + 0.0, all.maximum + 0.0,
                                              all.sum.value() / static_cast<double>(count_), count_});
  }

 private:
  DType dtype_ = DType::f32;
  std::size_t count_ = 0;
  std::vector<Tally> tallies_;
};

const Registration<CalculateStats> registration(
    {.names = {{"httomo.methods", "calculate_stats"}},
     .summary = "Find the minimum, maximum, mean and count of the whole volume.",
     .side_outputs = {{"glob_stats", Value::List{0.0, 1.0, 0.5, 8}}}});

}  // namespace
}  // namespace sinoflow
