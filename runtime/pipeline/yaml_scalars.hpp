#pragma once

#include <string>

#include "runtime/core/value.hpp"

namespace sinoflow {

struct Scalar {
  Value value;
  /// 8 for `010` and 60 for `1:30`, which few people mean as YAML 1.1 reads them.
  int base = 10;
};

/// What text without quotes means in YAML 1.1. Beyond that, `None` is null, and `1e-3` and `-.5` are numbers.
Scalar resolve_plain_scalar(const std::string& text);

}  // namespace sinoflow
