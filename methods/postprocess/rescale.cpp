#include <cmath>

#include "methods/correct/line_recipes.hpp"
#include "methods/postprocess/percentile_parameters.hpp"
#include "methods/postprocess/rescaler.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class Rescale : public Rescaler {
 public:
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
    needs.quantity = {input.quantity.unit, Packing{}};
    if (!limits_) return needs;  // They are known by the time that it runs.

    const double low = limits_.value()[0];
    const double high = limits_.value()[1];
    const double step = (high - low) / top();
    map_range(low, high, needs);
    recipe_.rescaling.low -= step / 2;  // To the nearest integer, so that undoing it has no bias.
    recipe_.side_outputs = {{"limits", Value::List{low, high}}, {"scale", step}, {"offset", low}};

    const Packing before = input.quantity.packing.value_or(Packing{});
    needs.quantity.packing = {step * before.scale, low * before.scale + before.offset};
    return needs;
  }

 private:
  PercentileParameters percentiles_;
  int bits_ = 16;
  std::optional<std::vector<double>> limits_;
};

const Registration<Rescale> rescale(
    {.names = {{"sinoflow.methods", "rescale"}},
     .summary = "Map the values between two percentiles of the whole volume onto integers, each of which "
                "then stands for integer * scale + offset.",
     .side_outputs = {{"limits", Value::List{0.0, 1.0}}, {"scale", 1.0}, {"offset", 0.0}},
     .saving = Saving::despite_side_outputs,
     .is_dropped_from_sweeps = true});

}  // namespace
}  // namespace sinoflow
