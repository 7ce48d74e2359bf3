// Otsu, IEEE Trans. Syst. Man Cybern. 9, 62 (1979).
#include <cmath>

#include "kernels/lines/line_kernels.hpp"
#include "kernels/simd/dispatch.hpp"
#include "methods/postprocess/histogram.hpp"
#include "methods/postprocess/range_parameters.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow::methods {
namespace {

/// The bin after which a cut gives the largest variance between the two classes.
std::size_t best_cut(std::span<const std::uint64_t> counts) {
  struct Class {
    double count = 0;
    double sum = 0;
  };
  const auto add = [&](Class& to, std::size_t bin) {
    to.count += static_cast<double>(counts[bin]);
    to.sum += static_cast<double>(counts[bin]) * static_cast<double>(bin);
  };
  Class all;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) add(all, bin);

  Class below;
  std::size_t best = 0;
  double largest = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    add(below, bin);
    const Class above{all.count - below.count, all.sum - below.sum};
    if (below.count == 0 || above.count == 0) continue;
    const double distance = above.sum / above.count - below.sum / below.count;
    if (const double variance = below.count * above.count * distance * distance; variance > largest) {
      largest = variance;
      best = bin;
    }
  }
  return best;
}

class FindOtsuThreshold : public LineMethod {
 public:
  void declare(Parameters& parameters) override { range_.declare(parameters).referable(); }
  void check() const override { range_.check(); }

  Needs plan(const Volume& input) override {
    dtype_ = input.dtype;
    if (range_.is_known()) lay_out_bins(range_.minimum(), range_.maximum());
    return {.input = input.dtype, .output = input, .effect = Effect::observes};
  }

  Footprint footprint(std::size_t /*batch*/) const override { return Histogram::footprint(bins()); }

  void start(Arena& tables, Context& context) override { histogram_.start(bins(), tables, context); }

  void run(const Line& line) override {
    histogram_.add<std::uint16_t>(line, dtype_,
                                  [&](const float* values, std::uint16_t* bins, std::size_t count) {
                                    active_kernels<LineKernels>().rescale_16(values, bins, count, binning_);
                                  });
  }

  void finish(Context& context) override {
    const std::size_t cut = best_cut(histogram_.finish({0, bins()}, context));
    context.publish("threshold", first_centre_ + static_cast<double>(cut) * width_);
  }

 private:
  std::size_t bins() const { return dtype_ == DType::f32 || dtype_ == DType::u8 ? 256 : 65536; }

  /// Integers have a bin each, unless there are too many of them.
  void lay_out_bins(double minimum, double maximum) {
    const auto count = static_cast<double>(bins());
    const bool is_whole = dtype_ != DType::f32;
    width_ = is_whole ? std::exp2(std::max(std::ceil(std::log2((maximum - minimum + 1) / count)), 0.0))
                      : (maximum - minimum) / count;
    first_centre_ = minimum + (is_whole ? width_ - 1 : width_) / 2;
    binning_ = {
        .low = minimum, .high = float_infinity, .scale = width_ > 0 ? 1 / width_ : 0, .top = count - 1};
  }

  GlobStats range_;
  DType dtype_ = DType::f32;
  double width_ = 0;
  double first_centre_ = 0;
  Rescaling binning_{};
  Histogram histogram_;
};

const Registration<FindOtsuThreshold> find_otsu_threshold(
    {.names = {{"sinoflow.methods", "find_otsu_threshold"}},
     .summary = "Find the value that best divides the whole volume into two classes.",
     .side_outputs = {{"threshold", 0.5}}});

}  // namespace
}  // namespace sinoflow::methods
