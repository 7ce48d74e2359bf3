// The methods that make integers. They differ in how they choose the range.
#include <fmt/format.h>

#include <cmath>

#include "kernels/lines/line_maths.hpp"
#include "methods/common/pointwise.hpp"
#include "methods/common/shared_parameters.hpp"
#include "methods/postprocess/range_parameters.hpp"

namespace sinoflow::methods {

class Rescaler : public PointwiseMethod<Rescaling, std::uint8_t, std::uint16_t, std::uint32_t> {
 protected:
  Needs plan_output(const Volume& input, int bits) {
    spec_.functor.top = std::ldexp(1.0, bits) - 1;
    return {.output = input.as(bits == 8 ? DType::u8 : bits == 16 ? DType::u16 : DType::u32)};
  }

  /// After `plan_output`. An empty range gives zeros, and a warning.
  void map_range(double low, double high, Needs& needs) {
    if (high > low) {
      spec_.functor = {.low = low, .high = high, .scale = top() / (high - low), .top = top()};
      return;
    }
    spec_.functor = {.low = low, .high = float_infinity, .scale = 0, .top = top()};
    needs.warnings.push_back(
        fmt::format("the range to rescale is the single value {}, so every pixel becomes 0", low));
  }

  /// Where an integer stands for `integer * step + low` of the input's values.
  static Quantity packed(const Quantity& input, double step, double low) {
    const Packing before = input.packing.value_or(Packing{});
    return {input.unit, Packing{step * before.scale, low * before.scale + before.offset}};
  }

  double top() const { return spec_.functor.top; }
};

class Rescale : public Rescaler {
 public:
  static About about() {
    return {.names = {{"sinoflow.methods", "rescale"}},
            .summary =
                "Map the values between two percentiles of the whole volume onto integers, each of which "
                "then stands for integer * scale + offset.",
            .side_outputs = {{"limits", Value::List{0.0, 1.0}}, {"scale", 1.0}, {"offset", 0.0}},
            .saving = Saving::despite_side_outputs,
            .only_serves_export = true};
  }

  void declare(Parameters& parameters) override {
    percentiles_.declare(parameters);
    parameters.add("bits", bits_, "The size of the integers.").in("bits").one_of({8, 16});
    parameters
        .add("limits", limits_,
             "The two values that become 0 and the largest integer; null is the percentiles.")
        .in("data units")
        .referable()
        .computed_when_null(PercentileParameters::provider());
  }

  void check() const override {
    percentiles_.check();
    if (!limits_) return;
    const std::vector<double>& limits = *limits_;
    if (limits.size() == 2 && limits[0] <= limits[1] && std::isfinite(limits[1] - limits[0])) return;
    throw ParameterError("limits", "must be a lower and an upper limit, in that order",
                         "Write [LOWER, UPPER], or null for the percentiles.");
  }

  Needs plan(const Volume& input) override {
    Needs needs = plan_output(input, bits_);
    needs.quantity = packed(input.quantity, 1, 0);
    if (!limits_) return needs;  // They are known by the time that it runs.

    const double low = limits_.value()[0];
    const double high = limits_.value()[1];
    const double step = (high - low) / top();
    map_range(low, high, needs);
    spec_.functor.low -= step / 2;  // To the nearest integer, so that undoing it has no bias.
    spec_.side_outputs = {{"limits", Value::List{low, high}}, {"scale", step}, {"offset", low}};

    needs.quantity = packed(input.quantity, step, low);
    return needs;
  }

 private:
  PercentileParameters percentiles_;
  int bits_ = 16;
  std::optional<std::vector<double>> limits_;
};

class RescaleToInt : public Rescaler {
 public:
  static About about() {
    return {.names = {{"httomolib.misc.rescale", "rescale_to_int"},
                      {"httomolibgpu.misc.rescale", "rescale_to_int"}},
            .summary = "Map a part of the volume's range onto 8-, 16- or 32-bit integers.",
            .only_serves_export = true};
  }

  void declare(Parameters& parameters) override {
    parameters
        .add("perc_range_min", from_percent_, "The point of the range that becomes 0; not a percentile.")
        .in("%");
    parameters.add("perc_range_max", to_percent_, "The point of the range that becomes the largest integer.")
        .in("%");
    parameters.add("bits", bits_, "The size of the integers.").in("bits").one_of({8, 16, 32});
    statistics_.declare(parameters).referable(Reference{"statistics", "glob_stats"});
    declare_gpu_runner(parameters);
  }

  void check() const override {
    if (to_percent_ < from_percent_) {
      throw ParameterError(
          "perc_range_max",
          fmt::format("is {}, which is below perc_range_min ({})", to_percent_, from_percent_),
          "Swap the two.");
    }
    statistics_.check();
  }

  Needs plan(const Volume& input) override {
    Needs needs = plan_output(input, bits_);
    if (input.is_reconstructed) needs.quantity = packed(input.quantity, 1, 0);
    if (!statistics_.is_known()) return needs;

    const double range = statistics_.maximum() - statistics_.minimum();
    const double low = statistics_.minimum() + from_percent_ / 100 * range;
    // From the maximum downwards, so that 100% is that very value.
    const double high = statistics_.maximum() - (1 - to_percent_ / 100) * range;
    map_range(low, to_percent_ > from_percent_ ? high : low, needs);
    // The fraction is cut off, so an integer stands for the middle of its step.
    const double step = (high - low) / top();
    if (input.is_reconstructed) needs.quantity = packed(input.quantity, step, low + step / 2);
    return needs;
  }

 private:
  double from_percent_ = 0;
  double to_percent_ = 100;
  int bits_ = 8;
  GlobStats statistics_;
};

template struct Pointwise<Rescale>;
template struct Pointwise<RescaleToInt>;

}  // namespace sinoflow::methods
