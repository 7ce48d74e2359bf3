#pragma once

#include <fmt/format.h>

#include "runtime/core/error.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow::methods {

/// The parameter by which a method learns the range of the whole volume.
class GlobStats {
 public:
  Parameter& declare(Parameters& parameters) {
    return parameters
        .add("glob_stats", values_, "Starts with the minimum and maximum; null is those of the volume.")
        .in("data units")
        .computed_when_null({"httomo.methods", "calculate_stats", "glob_stats"});
  }

  void check() const {
    if (!is_known() || (values_.value().size() >= 2 && minimum() <= maximum())) return;
    throw ParameterError("glob_stats", "must start with a minimum and a maximum, in that order",
                         "Use null for those of the volume.");
  }

  /// It is by the time that the method runs.
  bool is_known() const { return values_.has_value(); }
  double minimum() const { return values_.value()[0]; }
  double maximum() const { return values_.value()[1]; }

 private:
  std::optional<std::vector<double>> values_;
};

/// What `rescale` passes on to `find_percentiles`.
struct PercentileParameters {
  double low = 0.1;
  double high = 99.9;
  bool count_zeros = false;

  static Provider provider() {
    return {"sinoflow.methods", "find_percentiles", "limits", {"low", "high", "count_zeros"}};
  }

  void declare(Parameters& parameters) {
    parameters.add("low", low, "The percentile of the whole volume that is the lower limit.")
        .in("%")
        .at_least(0)
        .at_most(100);
    parameters.add("high", high, "The percentile that is the upper limit.").in("%").at_least(0).at_most(100);
    parameters.add("count_zeros", count_zeros,
                   "Whether exact zeros count, although they mostly come from a mask or from padding.");
  }

  void check() const {
    if (high > low) return;
    throw ParameterError("high", fmt::format("is {}, but must be above low ({})", high, low),
                         "For example, 'low: 1' and 'high: 99' clip 1% of the values at each end.");
  }
};

}  // namespace sinoflow::methods
