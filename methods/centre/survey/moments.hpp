// Where the whole sample is in view, the moments of each projection are those of one rigid body. Its centre
// of mass then goes round the axis, and its width changes with twice the angle.
#pragma once

#include "methods/centre/survey/air.hpp"
#include "methods/centre/survey/statistics.hpp"

namespace sinoflow::methods {

class Moments {
 public:
  /// There is air on both sides.
  Moments(const Sinogram& sinogram, const Air& air);

  /// The column about which the centre of mass swings. It takes all views, and none need have an opposite.
  Estimate axis(std::span<const double> phases) const;

  /// As `measure_lean`: a band that leans holds more of the sample in some views than in others.
  Estimate lean(const Sinogram& slopes, std::span<const double> phases, double axis) const;

  bool has_mass() const { return !centres_.empty(); }
  /// By how much the centres and the widths miss those of a rigid body, as a chi-square for each view. Noise
  /// alone gives 2.
  double misfit(std::span<const double> phases) const;

 private:
  Range sample_;
  std::vector<double> masses_;
  /// Empty where the sample has too little mass.
  std::vector<double> centres_;
  std::vector<double> variances_;
  /// In columns: what an uneven background can do to all centres alike.
  double bias_ = 0;
  double centre_noise_ = 0;
  double variance_noise_ = 0;
};

}  // namespace sinoflow::methods
