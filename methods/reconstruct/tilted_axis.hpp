#pragma once

#include <optional>
#include <vector>

#include "methods/reconstruct/row_alignment.hpp"

namespace sinoflow::methods {

/// A scan's rows, moved so that one column holds the axis of all.
struct UprightRows {
  /// Wider than the detector by `margin` on either side, so that nothing is lost. Its gain is 1.
  RowAlignment alignment;
  /// It is 0 where no row moves.
  std::size_t margin = 0;
  /// In the aligned rows.
  double centre = 0;
};

/// The parameters `center` and `tilt`, which give each row its centre.
class TiltedAxis {
 public:
  void declare(Parameters& parameters);
  void check() const;

  /// Only the centre depends on a side output. Objects to one outside the detector.
  UprightRows resolve(const Volume& input, Needs& needs) const;

 private:
  bool store_centre(const Value& value);

  std::optional<double> centre_;
  std::vector<double> row_centres_;
  double degrees_ = 0;
};

}  // namespace sinoflow::methods
