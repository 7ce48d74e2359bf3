// The bins follow the floats themselves, so one pass serves without knowing the range, and no outlier can
// make them coarser.
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/totals.hpp"
#include "methods/postprocess/histogram.hpp"
#include "methods/postprocess/range_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

struct Extremes {
  float minimum = float_infinity;
  float maximum = -float_infinity;

  void cover(float low, float high) {
    minimum = std::min(minimum, low);
    maximum = std::max(maximum, high);
  }
  void merge(const Extremes& other) { cover(other.minimum, other.maximum); }
};

std::size_t float_bin_of(float value) {
  std::uint32_t bin = 0;
  active_kernels<LineKernels>().float_bins(&value, &bin, 1);
  return bin;
}

/// The least float of a bin, or with `last` its greatest.
float float_bin_edge(std::size_t bin, bool last) {
  constexpr std::uint32_t sign = 0x80000000;
  const auto key =
      static_cast<std::uint32_t>(last ? ((bin + 1) << float_bin_shift) - 1 : bin << float_bin_shift);
  return std::bit_cast<float>(key >= sign ? key - sign : ~key);
}

class FindPercentiles : public LineMethod {
 public:
  void declare(Parameters& parameters) override { percentiles_.declare(parameters); }
  void check() const override { percentiles_.check(); }

  Needs plan(const Volume& input) override {
    dtype_ = input.dtype;
    return {.input = input.dtype, .output = input, .effect = Effect::observes};
  }

  Footprint footprint(std::size_t /*batch*/) const override { return Histogram::footprint(float_bin_count); }

  void start(Arena& tables, Context& context) override {
    histogram_.start(float_bin_count, tables, context);
    extremes_.start(context);
  }

  void run(const Line& line) override {
    const LineKernels& loops = active_kernels<LineKernels>();
    histogram_.add<std::uint32_t>(line, dtype_,
                                  [&](const float* values, std::uint32_t* bins, std::size_t count) {
                                    const LineSummary summary = loops.summarise(values, count);
                                    extremes_[line.worker].cover(summary.minimum, summary.maximum);
                                    loops.float_bins(values, bins, count);
                                  });
  }

  void finish(Context& context) override {
    all_ = extremes_.reduce(context);
    used_ = {float_bin_of(all_.minimum), float_bin_of(all_.maximum) + 1};
    counts_ = histogram_.finish(used_, context);
    if (!percentiles_.count_zeros) counts_[float_bin_of(0)] = 0;

    double low = 0;
    double high = 0;
    const std::span<const std::uint64_t> filled = counts_.subspan(used_.begin, used_.size());
    if (const std::uint64_t total = std::reduce(filled.begin(), filled.end()); total > 0) {
      // Ranks are rounded inwards, so that even a small volume loses its outliers.
      const auto last = static_cast<double>(total - 1);
      low = value_at(static_cast<std::uint64_t>(std::ceil(percentiles_.low / 100 * last)), total);
      high = value_at(static_cast<std::uint64_t>(std::floor(percentiles_.high / 100 * last)), total);
    }
    if (high <= low) {  // Nearly all values are the same, so the few others are the picture.
      low = all_.minimum;
      high = all_.maximum;
    }
    // Adding zero makes +0 of -0, since which of the two is met first depends on the threads.
    context.publish("limits", Value::List{low + 0.0, high + 0.0});
  }

 private:
  /// The values of a bin are taken to be spread evenly over it.
  double value_at(std::uint64_t rank, std::uint64_t total) const {
    std::size_t bin = used_.begin;
    std::uint64_t within = rank;
    while (within >= counts_[bin]) within -= counts_[bin++];
    if (bin == float_bin_of(0)) return 0;
    const double first = std::max(float_bin_edge(bin, false), all_.minimum);
    const double last = std::min(float_bin_edge(bin, true), all_.maximum);
    if (rank == 0) return first;
    if (rank + 1 == total) return last;
    return std::lerp(first, last, (static_cast<double>(within) + 0.5) / static_cast<double>(counts_[bin]));
  }

  PercentileParameters percentiles_;
  DType dtype_ = DType::f32;
  Histogram histogram_;
  WorkerTotals<Extremes> extremes_;
  Range used_;
  std::span<std::uint64_t> counts_;
  Extremes all_;
};

const Registration<FindPercentiles> find_percentiles(
    {.names = {{"sinoflow.methods", "find_percentiles"}},
     .summary = "Find two percentiles of the whole volume in one pass, each to 0.1% of its own size.",
     .side_outputs = {{"limits", Value::List{0.0, 1.0}}}});

}  // namespace
}  // namespace sinoflow::methods
