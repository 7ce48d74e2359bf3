#pragma once

#include "methods/stripes/sinogram_filter.hpp"

namespace sinoflow::methods {

/// A filter that sees a sinogram only through a few *profiles*, which are weighted sums of its lines. It
/// turns each into a correction, and adds those to every line. Unless a method says otherwise, the one
/// profile is the mean line.
class ProfileFilter : public SinogramFilter {
 protected:
  virtual std::size_t profile_count() const { return 1; }
  /// The weight of a line in a profile.
  virtual float share(std::size_t /*profile*/, std::size_t /*angle*/) const {
    return 1 / static_cast<float>(shape().angles);
  }
  /// The weight of a profile's correction in a line.
  virtual float effect(std::size_t /*profile*/, std::size_t /*angle*/) const { return 1; }

  /// Its tables, and what a worker needs for `correct`.
  virtual Footprint correction_footprint() const = 0;
  /// Replaces the profiles of one sinogram, which follow each other, by their corrections.
  virtual void correct(std::span<float> profiles, Arena scratch) const = 0;

 private:
  Footprint footprint_for(std::size_t sinograms) const final;
  void filter(const Block& sinograms, const Context& context) const final;

  /// The lines of which one task sums the profiles.
  std::size_t band_size() const;
  std::size_t bands() const { return divide_up(shape().angles, band_size()); }
};

}  // namespace sinoflow::methods
