#pragma once

#include "runtime/core/error.hpp"
#include "runtime/method/parameters.hpp"

namespace sinoflow {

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

}  // namespace sinoflow
