#pragma once

#include <optional>
#include <vector>

#include "methods/reconstruct/upright_rows.hpp"

namespace sinoflow::methods {

/// The parameters `center` and `tilt`, which give each row its centre.
class TiltedAxis {
 public:
  void declare(Parameters& parameters);
  void check() const;

  /// Objects to an axis that leaves the detector.
  GivenAxis resolve(const Volume& input, Needs& needs) const;

 private:
  bool store_centre(const Value& value);

  std::optional<double> centre_;
  std::vector<double> row_centres_;
  std::optional<double> degrees_;
};

}  // namespace sinoflow::methods
