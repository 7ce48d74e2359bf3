#include <fmt/format.h>

#include "methods/common/shared_parameters.hpp"
#include "methods/postprocess/glob_stats.hpp"
#include "methods/postprocess/rescaler.hpp"
#include "runtime/method/registry.hpp"

namespace sinoflow {
namespace {

class RescaleToInt : public Rescaler {
 public:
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
    if (!statistics_.is_known()) return needs;

    const double range = statistics_.maximum() - statistics_.minimum();
    const double low = statistics_.minimum() + from_percent_ / 100 * range;
    // From the maximum downwards, so that 100% is that very value.
    const double high = statistics_.maximum() - (1 - to_percent_ / 100) * range;
    map_range(low, to_percent_ > from_percent_ ? high : low, needs);
    return needs;
  }

 private:
  double from_percent_ = 0;
  double to_percent_ = 100;
  int bits_ = 8;
  GlobStats statistics_;
};

const Registration<RescaleToInt> rescale_to_int(
    {.names = {{"httomolib.misc.rescale", "rescale_to_int"}, {"httomolibgpu.misc.rescale", "rescale_to_int"}},
     .summary = "Map a part of the volume's range onto 8-, 16- or 32-bit integers.",
     .is_dropped_from_sweeps = true});

}  // namespace
}  // namespace sinoflow
