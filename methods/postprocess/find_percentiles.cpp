// The bins follow the floats themselves, so one pass serves without knowing the range, and no outlier can
// make them coarser.
#include "methods/postprocess/find_percentiles.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/common/totals.hpp"
#include "methods/postprocess/histogram.hpp"
#include "methods/postprocess/range_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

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
    const Extremes all = extremes_.reduce(context);
    const std::span<const std::uint64_t> counts = histogram_.finish(all.bins(), context);
    context.publish("limits",
                    spec().limits(all, [&](Range bins) { return counts.subspan(bins.begin, bins.size()); }));
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<PercentileSpec>::of(spec());
  }

 private:
  PercentileSpec spec() const { return {percentiles_.low, percentiles_.high, percentiles_.count_zeros}; }

  PercentileParameters percentiles_;
  DType dtype_ = DType::f32;
  Histogram histogram_;
  WorkerTotals<Extremes> extremes_;
};

const Registration<FindPercentiles> find_percentiles(
    {.names = {{"sinoflow.methods", "find_percentiles"}},
     .summary = "Find two percentiles of the whole volume in one pass, each to 0.1% of its own size.",
     .side_outputs = {{"limits", Value::List{0.0, 1.0}}}});

}  // namespace

Range Extremes::bins() const { return {float_bin_of(minimum), float_bin_of(maximum) + 1}; }

Value PercentileSpec::limits(const Extremes& all,
                             FunctionRef<std::span<const std::uint64_t>(Range)> counts_in) const {
  if (all.minimum > all.maximum) return Value::List{0.0, 0.0};
  const std::size_t bin_of_zero = float_bin_of(0);
  const auto for_each_bin = [&](const auto& visit) {
    constexpr std::size_t at_once = 16384;
    const Range used = all.bins();
    for (std::size_t first = used.begin; first < used.end; first += at_once) {
      std::size_t bin = first;
      for (const std::uint64_t count : counts_in(used.piece(first, at_once))) {
        if (count > 0 && (counts_zeros || bin != bin_of_zero)) visit(bin, count);
        ++bin;
      }
    }
  };
  std::uint64_t total = 0;
  for_each_bin([&](std::size_t /*bin*/, std::uint64_t count) { total += count; });

  // Ranks are rounded inwards, so that even a small volume loses its outliers.
  const auto last_rank = static_cast<double>(std::max<std::uint64_t>(total, 1) - 1);
  const std::array ranks{static_cast<std::uint64_t>(std::ceil(low / 100 * last_rank)),
                         static_cast<std::uint64_t>(std::floor(high / 100 * last_rank))};
  std::array<double, 2> found{};
  std::uint64_t before = 0;
  for_each_bin([&](std::size_t bin, std::uint64_t count) {
    for (std::size_t end = 0; end < ranks.size() && bin != bin_of_zero; ++end) {
      if (ranks[end] < before || ranks[end] >= before + count) continue;
      // The values of a bin are taken to be spread evenly over it.
      const double first = std::max(float_bin_edge(bin, false), all.minimum);
      const double last = std::min(float_bin_edge(bin, true), all.maximum);
      const double share = (static_cast<double>(ranks[end] - before) + 0.5) / static_cast<double>(count);
      found[end] = ranks[end] == 0 ? first : ranks[end] + 1 == total ? last : std::lerp(first, last, share);
    }
    before += count;
  });
  // Where nearly all values are the same, the few others are the picture.
  if (found[1] <= found[0]) found = {all.minimum, all.maximum};
  // Adding zero makes +0 of -0, since which of the two is met first depends on the threads.
  return Value::List{found[0] + 0.0, found[1] + 0.0};
}

}  // namespace sinoflow::methods
