#pragma once

#include <cmath>
#include <memory>
#include <vector>

namespace sinoflow::inline runtime {

/// The angle from 0 up to `period` that differs from this one by whole periods.
inline double wrap_angle(double angle, double period) {
  const double rest = std::fmod(angle, period);
  return rest < 0 ? rest + period : rest;
}

/// A list of angles in radians that never changes. Copies share it, since a plan describes its volume many
/// times.
class Angles {
 public:
  Angles(std::vector<double> radians = {})
      : radians_(std::make_shared<const std::vector<double>>(std::move(radians))) {}
  // Without moves, the pointer is never null.
  Angles(const Angles&) = default;
  Angles& operator=(const Angles&) = default;

  operator const std::vector<double>&() const { return *radians_; }
  std::size_t size() const { return radians_->size(); }
  double operator[](std::size_t index) const { return (*radians_)[index]; }
  const double* begin() const { return radians_->data(); }
  const double* end() const { return begin() + size(); }

  bool operator==(const Angles& other) const { return *radians_ == *other.radians_; }

 private:
  std::shared_ptr<const std::vector<double>> radians_;
};

}  // namespace sinoflow::inline runtime
