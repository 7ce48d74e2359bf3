#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "methods/lines/line_kernels.hpp"
#include "methods/shared_parameters.hpp"
#include "methods/simd/dispatch.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class RescaleToInt : public LineMethod {
 public:
  void declare(Parameters& parameters) override {
    parameters
        .add("perc_range_min", from_percent_, "The point of the range that becomes 0; not a percentile.")
        .in("%");
    parameters.add("perc_range_max", to_percent_, "The point of the range that becomes the largest integer.")
        .in("%");
    parameters.add("bits", bits_, "The size of the integers.").one_of({8, 16, 32});
    parameters
        .add("glob_stats", statistics_, "Starts with the minimum and maximum; null is those of the volume.")
        .referable(Reference{"statistics", "glob_stats"})
        .computed_when_null({"httomo.methods", "calculate_stats", "glob_stats"});
    declare_gpu_runner(parameters);
  }

  void check() const override {
    if (to_percent_ < from_percent_) {
      throw ParameterError(
          "perc_range_max",
          fmt::format("is {}, which is below perc_range_min ({})", to_percent_, from_percent_),
          "Swap the two.");
    }
    if (statistics_ && (statistics_->size() < 2 || (*statistics_)[1] < (*statistics_)[0])) {
      throw ParameterError("glob_stats", "must start with a minimum and a maximum, in that order",
                           "Use null for those of the volume.");
    }
  }

  Needs plan(const Volume& input) override {
    Needs needs{.output = input.as(bits_ == 8 ? DType::u8 : bits_ == 16 ? DType::u16 : DType::u32)};
    if (!statistics_) return needs;  // They are known by the time that it runs.

    const double minimum = statistics_.value()[0];
    const double range = statistics_.value()[1] - minimum;
    // From the maximum downwards, so that 100% is that very value.
    const double low = minimum + from_percent_ / 100 * range;
    const double high = statistics_.value()[1] - (1 - to_percent_ / 100) * range;
    const double top = std::ldexp(1.0, bits_) - 1;
    if (high > low && to_percent_ > from_percent_) {
      rescaling_ = {.low = low, .high = high, .scale = top / (high - low), .top = top};
    } else {
      rescaling_ = {.low = low, .high = std::numeric_limits<double>::infinity(), .scale = 0, .top = top};
      needs.warnings.push_back(
          fmt::format("the range to rescale is the single value {}, so every pixel becomes 0", low));
    }
    return needs;
  }

  std::unique_ptr<DeviceMethod> on_device() const override {
    return DeviceVersion<Rescaling>::of(rescaling_);
  }

  void run(const Line& line) override {
    const LineKernels& loops = kernels<LineKernels>();
    const auto* const input = static_cast<const float*>(line.input);
    if (bits_ == 8)
      return loops.rescale_8(input, static_cast<std::uint8_t*>(line.output), line.columns, rescaling_);
    if (bits_ == 16)
      return loops.rescale_16(input, static_cast<std::uint16_t*>(line.output), line.columns, rescaling_);
    loops.rescale_32(input, static_cast<std::uint32_t*>(line.output), line.columns, rescaling_);
  }

 private:
  double from_percent_ = 0;
  double to_percent_ = 100;
  int bits_ = 8;
  std::optional<std::vector<double>> statistics_;
  Rescaling rescaling_{};
};

const Registration<RescaleToInt> rescale_to_int(
    {.names = {{"httomolib.misc.rescale", "rescale_to_int"}, {"httomolibgpu.misc.rescale", "rescale_to_int"}},
     .summary = "Map a part of the volume's range onto 8-, 16- or 32-bit integers."});

}  // namespace
}  // namespace sinoflow
